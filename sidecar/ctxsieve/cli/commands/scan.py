import os
import sys
from dataclasses import replace
from pathlib import Path

import click

from ctxsieve.cli import io
from ctxsieve.errors import InputError


@click.command("scan")
@click.argument("paths", nargs=-1, type=Path, metavar="[PATH]...")
@click.option("--staged", is_flag=True, help="Check what git is about to commit.")
@click.option("--no-ignore", is_flag=True, help="Also scan the files that git ignores.")
@click.option("--accept", is_flag=True, help="Add the findings to .ctxsieve-baseline.")
@click.option("--sarif", "as_sarif", is_flag=True, help="Print SARIF 2.1.0, for code scanning.")
@io.json_option
def command(
    paths: tuple[Path, ...],
    staged: bool,
    no_ignore: bool,
    accept: bool,
    as_sarif: bool,
    as_json: bool,
) -> None:
    """List what would be redacted in the workspace's files.

    Takes each PATH instead, or stdin for `-`. Exits with 1 when a secret or private text stands
    in a file that is not private, or a private file is staged, unless the baseline accepts that.
    """
    from rich.progress import track

    from ctxsieve.cli.scan.report import STDIN, ScanReport
    from ctxsieve.cli.scan.sarif import sarif
    from ctxsieve.privacy.baseline import Baseline
    from ctxsieve.privacy.scan import Scanned, find_hits, scan_file, scan_staged
    from ctxsieve.workspace import git
    from ctxsieve.workspace.folders import home_folder, project_of

    if as_sarif and as_json:
        raise click.UsageError("choose one of --sarif and --json")
    if STDIN in paths and (staged or accept):
        raise click.UsageError("--staged and --accept work on files, not on stdin")
    service = io.open_service()
    roots, errors = service.workspace.roots, io.console(stderr=True)
    project = project_of(roots[0], home_folder(service.workspace.environ))
    redactor = service.guard.snapshot()
    if accept:  # what only this user allows is still found on other machines
        redactor = replace(redactor, finder=replace(redactor.finder, allowed=()))
    if staged:
        in_index = git.staged(Path.cwd(), paths)
        files = [file.path for file in in_index]
        results = scan_staged(redactor, Path.cwd(), in_index)
    else:
        files = [file for path in paths or roots for file in _files_at(path, no_ignore)]
        results = (
            Scanned(hits=tuple(find_hits(redactor, io.read_text("-"))))
            if file == STDIN
            else scan_file(redactor, file.absolute())
            for file in files
        )
    baseline = Baseline(project)
    report = ScanReport(baseline=baseline, staged=staged, accepting=accept, alerts=redactor.alerts)
    quiet = not errors.is_terminal
    for file in track(files, "Scanning", console=errors, transient=True, disable=quiet):
        report.add(file, next(results))
    baseline.save()
    if as_sarif:
        io.print_json(sarif(report, project))
    elif as_json:
        io.print_json(report.as_json())
    else:
        for line in report.lines():
            click.echo(io.printable(line))
    sys.exit(1 if report.failed else 0)


def _files_at(path: Path, no_ignore: bool) -> list[Path]:
    """What the user names is scanned even if git ignores it."""
    from ctxsieve.workspace.files import walk
    from ctxsieve.workspace.git import unignored

    if str(path) != "-" and not path.exists():
        raise InputError(f"{io.printable(str(path))} does not exist")
    if not path.is_dir():
        return [path]
    if no_ignore:
        return list(walk(path))
    return [path / name for name in unignored(path) if os.path.lexists(path / name)]
