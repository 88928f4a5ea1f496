import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ctxsieve.cli import io
from ctxsieve.errors import InputError
from ctxsieve.text.figures import counted


@click.command("scan")
@click.argument("paths", nargs=-1, type=Path, metavar="[PATH]...")
@io.json_option
def command(paths: tuple[Path, ...], as_json: bool) -> None:
    """List what would be redacted in the workspace's files.

    Takes each PATH instead, or stdin for `-`.
    Exits with 1 when a secret or private text stands in a file that is not private.
    """
    from rich.progress import track

    from ctxsieve.privacy.scan import Scanned, find_hits, scan_file
    from ctxsieve.workspace.files import walk

    service = io.open_service()
    redactor, errors = service.guard.snapshot(), io.console(stderr=True)
    files: list[Path] = []
    for path in paths or service.workspace.roots:
        if str(path) != "-" and not path.exists():
            raise InputError(f"{io.printable(str(path))} does not exist")
        files += walk(path) if path.is_dir() else [path]
    report: dict[str, Any] = {"files": len(files), "private": [], "findings": [], "skipped": []}
    quiet = not errors.is_terminal
    for path in track(files, "Scanning", console=errors, transient=True, disable=quiet):
        if str(path) == "-":
            scanned, name = Scanned(hits=tuple(find_hits(redactor, io.read_text("-")))), "-"
        else:
            scanned = scan_file(redactor, path.absolute())
            name = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
        report["findings"] += ({"path": name, **asdict(hit)} for hit in scanned.hits)
        if scanned.rule:
            report["private"].append({"path": name, "rule": scanned.rule})
        if scanned.skipped:
            report["skipped"].append({"path": name, "reason": scanned.skipped})
    report["alerts"] = [{"code": code, "message": message} for code, message in redactor.alerts]
    if as_json:
        io.print_json(report)
    else:
        _show(report)
    sys.exit(1 if report["findings"] else 0)


def _show(report: dict[str, Any]) -> None:
    by_rule: dict[str, list[str]] = {}
    for private in report["private"]:
        by_rule.setdefault(private["rule"], []).append(private["path"])
    lines = [
        f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: withheld by {rule}"
        for rule, names in by_rule.items()
    ]
    for hit in report["findings"]:
        about = f"from {hit['source']}" if hit["source"] else hit["hash"]
        lines.append(f"{hit['path']}:{hit['line']}:{hit['column']}: {hit['kind']} {about}")
    lines += (f"{it['path']}: not scanned: {it['reason']}" for it in report["skipped"])
    lines += (alert["message"] for alert in report["alerts"])
    count, files = len(report["findings"]), report["files"]
    lines.append(
        f"Scanned {counted(files, 'file')}: {len(report['private']):,} private, "
        f"{count or 'no'} finding{'s' * (count != 1)} in the others."
    )
    if any(hit["hash"] for hit in report["findings"]):
        lines.append("To let a false alarm through: ctxsieve private allow HASH")
    for line in lines:
        click.echo(io.printable(line))
