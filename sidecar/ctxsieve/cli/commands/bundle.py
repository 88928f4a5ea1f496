import secrets
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ctxsieve.cli import io
from ctxsieve.errors import InputError

if TYPE_CHECKING:
    from ctxsieve_protocol.context import BundleResult, Report

_FORMATS = click.Choice(["openai-chat", "openai-responses", "anthropic", "gemini"])


@click.command("bundle")
@click.argument("file", metavar="[PATH]...", nargs=-1)
@click.option("--goal", help="What the agent is after. [default: the user's messages]")
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    metavar="TOKENS",
    help="The most tokens to send. [default: 16000 for files]",
)
@click.option("--files", "as_files", is_flag=True, help="A single PATH is no transcript.")
@io.history_option
@click.option("--session", metavar="SESSION", help="Continue this session. [default: a new one]")
@click.option("--format", type=_FORMATS, help="The request's format. [default: detected]")
@click.option(
    "--model",
    metavar="MODEL",
    help="Price the request for this model. [default: the request's own]",
)
@click.option("--show", is_flag=True, help="Also print the messages as they would be sent.")
@io.json_option
def command(
    file: tuple[str, ...],
    as_files: bool,
    session: str | None,
    format: str | None,
    model: str | None,
    show: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Fit a transcript, or the files that bear on a goal, into a budget.

    One file, or stdin, is a transcript: a provider's request body, a list of messages, or an
    agent's log. It is redacted and compacted, and the report says what changed.

    A folder, several paths, or --goal with no input at all (the whole workspace) prints the goal
    and the passages that bear on it, redacted and ready to paste.

    The exit status is 1 when the budget cannot be met.
    """
    from ctxsieve_protocol.context import BUNDLE, BundleParams

    service = io.open_service()
    transcript = None if as_files else _transcript(file, options["goal"])
    if transcript is None:
        format, roots = format or "openai-chat", service.workspace.roots
        request = _asking(options["goal"], format)
        chosen = [_located(name, roots) for name in file] or map(str, roots)
        options |= {"files": list(chosen), "purpose": "subtask", "recall": False}
    else:
        from ctxsieve.cli.transcripts import read_request

        format, request = read_request(transcript, format)
    if model:
        request |= {"model": model}
    options["metered"] = bool(session or as_json)  # else a person only looks at it
    session = session or f"bundle-{secrets.token_hex(3)}"
    fields = {"session": session, "format": format, "request": request, **options}
    result = service.call(BUNDLE, BundleParams.model_validate(fields))
    if as_json:
        io.print_json(result)
    elif transcript is None:
        _print_files(result, format)
    else:
        _print_report(result, format, show)
    if result.report.budget and not result.report.budget.met:
        raise SystemExit(1)


def _transcript(paths: tuple[str, ...], goal: str | None) -> bytes | None:
    """None when the command is about files."""
    if paths:
        return None if len(paths) > 1 or Path(paths[0]).is_dir() else io.read_bytes(paths[0])
    if not goal:
        return io.read_bytes(None)
    return None if sys.stdin.isatty() else io.read_bytes(None) or None


def _asking(goal: str | None, format: str) -> dict[str, Any]:
    from ctxsieve import providers
    from ctxsieve.transcript import Kind, Message, Part, Role, Transcript

    if not goal or not goal.strip():
        raise InputError("a bundle of files needs --goal, which decides what goes into it")
    asked = Message(Role.USER, (Part(Kind.TEXT, goal),))
    return providers.render_request(format, Transcript((asked,)))


def _located(name: str, roots: Sequence[Path]) -> str:
    """The sidecar would refuse these too, but it never quotes a path."""
    if not Path(name).exists():
        raise InputError(f"there is no {io.printable(name)}")
    if not any(Path(name).resolve().is_relative_to(root.resolve()) for root in roots):
        raise InputError(f"{io.printable(name)} is outside the project around the current folder")
    return str(Path(name).absolute())


def _print_files(result: "BundleResult", format: str) -> None:
    from ctxsieve import providers

    messages = providers.parse_request(format, result.request).messages
    io.print_text("\n\n".join(part.text for each in messages for part in each.parts) + "\n")
    click.echo(io.printable(_summary(result.report)), err=True)


def _summary(report: "Report") -> str:
    from ctxsieve.text.figures import counted

    assert report.files
    files, tokens = report.files, io.tokens(report.tokens.after, report.tokens.estimated)
    counts = {
        "whole": len(files.whole),
        "in passages": len(files.excerpted),
        "outlined": len(files.outlined),
        "not shown": files.others,
    }
    shown = ", ".join(f"{count:,} {how}" for how, count in counts.items() if count)
    none = "none, as ignored, generated and private ones are left out"
    redactions = counted(len(report.findings), "redaction")
    lines = [f"{tokens} tokens, {redactions}. Files: {shown or none}."]
    if report.budget and not report.budget.met:
        lines.append("The goal alone is over the budget.")
    return "\n".join(lines)


def _print_report(result: "BundleResult", format: str, show: bool) -> None:
    from ctxsieve import providers
    from ctxsieve.cli import report

    console = io.console()
    if show:
        report.print_transcript(console, providers.parse_request(format, result.request))
    report.print_report(console, result.report)
    if not show:
        console.print("\n--show prints the messages, --json the request.", style="dim")
