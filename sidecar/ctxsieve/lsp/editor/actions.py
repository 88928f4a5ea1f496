"""Code actions. Each one's command is a `privacy/…` method, with its params as the argument."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from lsprotocol import types

from ctxsieve.editor.document import DocumentAnalysis
from ctxsieve.lsp.editor.commands import ASK_TO_UNREGISTER
from ctxsieve.lsp.editor.diagnostics import Note
from ctxsieve.lsp.editor.documents import Reading, path_of
from ctxsieve.lsp.editor.snapshot import Snapshot
from ctxsieve.privacy.placeholders import VARIABLE
from ctxsieve.privacy.rules.paths import PathPattern
from ctxsieve.privacy.rules.sources import IGNORE_FILE
from ctxsieve.workspace.settings import WORKSPACE_FILE
from ctxsieve_protocol.privacy import ALLOW, REGISTER, UNREGISTER, Rules, VariableRule

_OWN_FILES = (IGNORE_FILE, WORKSPACE_FILE, "settings.toml")
_NAME = re.compile(r"\b(?P<name>[A-Z][A-Z0-9_]{2,})\b")
_ASSIGNED = re.compile(r"\s*(?:export\s+|-\s+)?(?P<name>[A-Z][A-Z0-9_]{2,})\s*[=:]")
_REACH = 200  # characters on each side of the cursor


def code_actions(
    params: types.CodeActionParams, reading: Reading, roots: Sequence[Path], rules: Rules
) -> list[types.CodeAction]:
    asked, kinds = params.range, params.context.only
    here = [
        note
        for note in reading.notes
        if note.diagnostic.range.start <= asked.end and asked.start <= note.diagnostic.range.end
    ]
    path = path_of(params.text_document.uri)
    actions = [
        *_on_findings(here, rules, _name(path, roots)),
        *_on_file(path, roots, reading.analysis, here),
        *(_removal_of_unmatched(note.unmatched, note) for note in here if note.unmatched),
        *_on_variable(reading.page, asked.start, here, rules),
    ]
    return [action for action in actions if not kinds or action.kind in kinds]


def _name(path: Path | None, roots: Sequence[Path]) -> str:
    if path is None:
        return "an unsaved file"
    root = next((root for root in roots if path.is_relative_to(root)), path.parent)
    return path.relative_to(root).as_posix()


def _on_findings(here: list[Note], rules: Rules, file: str) -> Iterator[types.CodeAction]:
    found = {note.finding.placeholder: (note, note.finding) for note in here if note.finding}
    for note, finding in found.values():
        if finding.hash:
            params = {"hash": finding.hash, "note": f"{finding.kind} in {file}"}
            title = f"Allow this {finding.kind}: let agents see it"
            yield _action(title, ALLOW.name, params, note)
        for rule in rules.env:
            if finding.kind == VARIABLE and _covers(rule, finding.source):
                yield _removal(rule, alone=rule.pattern == finding.source, fixes=note)


def _on_file(
    path: Path | None, roots: Sequence[Path], analysis: DocumentAnalysis, here: list[Note]
) -> Iterator[types.CodeAction]:
    note = here[0] if here else None
    if rule := analysis.rule:
        if _is_ours(rule):
            yield _removal(rule, alone=analysis.has_own_rule, fixes=note)
    elif path:
        secret = note if note and note.finding else None
        yield _action("Mark this file private", REGISTER.name, {"files": [str(path)]}, secret)
        if any(root in path.parent.parents for root in roots):
            title = f"Mark the folder {path.parent.name} private"
            yield _action(title, REGISTER.name, {"files": [str(path.parent)]})


def _on_variable(
    page: Snapshot, at: types.Position, here: list[Note], rules: Rules
) -> Iterator[types.CodeAction]:
    """The name under the cursor, or else the one that the line assigns to."""
    number, column = page.locate(at)
    line = page.line(number)
    near = _NAME.finditer(line, max(column - _REACH, 0), column + _REACH)
    found = next((m for m in near if m.start() <= column <= m.end()), None) or _ASSIGNED.match(line)
    if found is None:
        return
    name = found["name"]
    covering = [rule for rule in rules.env if _covers(rule, name)]
    if not covering:
        yield _action(f"Mark the variable {name} private", REGISTER.name, {"env": [name]})
    elif not any(note.finding and note.finding.source == name for note in here):
        yield from (_removal(rule, alone=rule.pattern == name) for rule in covering)


def _covers(rule: VariableRule, name: str | None) -> bool:
    return _is_ours(rule) and fnmatchcase(name or "", rule.pattern)


def _is_ours(rule: PathPattern | VariableRule) -> bool:
    """Other tools' ignore files are not ours to edit."""
    return Path(rule.file or "").name in _OWN_FILES


def _removal(
    rule: PathPattern | VariableRule, *, alone: bool, fixes: Note | None = None
) -> types.CodeAction:
    """The user is asked first, unless the rule covers this file or variable `alone`."""
    field = "paths" if isinstance(rule, PathPattern) else "env"
    params = {field: [rule.pattern], "source": rule.file}
    command = UNREGISTER.name if alone else ASK_TO_UNREGISTER
    return _action(f"Make {rule.pattern} public again", command, params, fixes)


def _removal_of_unmatched(rule: PathPattern, fixes: Note) -> types.CodeAction:
    params = {"paths": [rule.pattern], "source": rule.file}
    return _action(f"Remove the rule {rule.pattern}", UNREGISTER.name, params, fixes)


def _action(
    title: str, command: str, params: dict[str, Any], fixes: Note | None = None
) -> types.CodeAction:
    """Only a fix lights the editor's bulb; the others wait in its menu of source actions."""
    return types.CodeAction(
        title,
        types.CodeActionKind.QuickFix if fixes else types.CodeActionKind.Source,
        diagnostics=[fixes.diagnostic] if fixes else None,
        command=types.Command(title, command, arguments=[params]),
    )
