"""A scan as SARIF 2.1.0, for code scanning services. It holds no value, snippet or hash."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ctxsieve import __version__
from ctxsieve.cli.scan.report import STDIN, ScanReport
from ctxsieve.privacy.placeholders import PRIVATE_FILE, VARIABLE
from ctxsieve.privacy.scan import Hit

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_STAGED_PRIVATE = "staged-private-file"
_TITLES = {
    _STAGED_PRIVATE: "A private file is staged",
    PRIVATE_FILE: "Text from a private file",
    VARIABLE: "The value of a private variable",
}


def sarif(report: ScanReport, project: Path) -> dict[str, Any]:
    results = [
        _result(_STAGED_PRIVATE, f"This file is private by {rule}", _location(path, project))
        for path, rule in report.staged_private
    ]
    for path, hit in report.hits:
        said = f"{_title(hit.kind)}: {hit.source}" if hit.source else _title(hit.kind)
        results.append(_result(hit.kind, said, _location(path, project, hit)))
    notices: list[dict[str, Any]] = [
        {"level": "warning", "message": _message(text)} for _, text in report.alerts
    ]
    notices += (
        {
            "level": "warning",
            "message": _message(f"Not scanned: {reason}"),
            "locations": [_location(path, project)],
        }
        for path, reason in report.skipped
    )
    rules = [
        {"id": kind, "shortDescription": {"text": _title(kind)}}
        for kind in sorted({result["ruleId"] for result in results})
    ]
    run = {
        "tool": {"driver": {"name": "ctxsieve", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _title(kind: str) -> str:
    return _TITLES.get(kind, f"A secret ({kind})")


def _result(rule: str, text: str, location: dict[str, Any]) -> dict[str, Any]:
    return {"ruleId": rule, "level": "error", "message": _message(text), "locations": [location]}


def _message(text: str) -> dict[str, Any]:
    """In a message, SARIF reads brackets as a link and braces as an argument."""
    escapes = {"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": text.translate(str.maketrans(escapes))}


def _location(path: Path, project: Path, hit: Hit | None = None) -> dict[str, Any]:
    real, top = path.parent.resolve() / path.name, project.resolve()
    if path == STDIN:
        artifact = {"uri": "stdin"}
    elif real.is_relative_to(top):
        name = real.relative_to(top).as_posix()
        artifact = {"uri": quote(os.fsencode(name)), "uriBaseId": "%SRCROOT%"}
    else:
        artifact = {"uri": real.as_uri()}
    return {"physicalLocation": {"artifactLocation": artifact, "region": _region(hit)}}


def _region(hit: Hit | None) -> dict[str, int]:
    if hit is None:
        return {"startLine": 1}
    *above, last = hit.value.split("\n")
    return {
        "startLine": hit.line,
        "startColumn": hit.column,
        "endLine": hit.line + len(above),
        "endColumn": len(last) + (1 if above else hit.column),
    }
