from pathlib import Path

import click

from ctxsieve.cli import io


@click.command("redact")
@click.argument("file", required=False)
@io.json_option
def command(file: str | None, as_json: bool) -> None:
    """Print FILE or stdin as a model would get it."""
    from ctxsieve_protocol.privacy import RedactResult

    text, guard = io.read_text(file), io.open_service().guard
    redactor, path = guard.snapshot(), str(Path(file or "-").absolute())
    is_private = file not in (None, "-") and redactor.paths.rule(path)
    redacted = redactor.file(path, text) if is_private else redactor.text(text)
    if as_json:
        io.print_json(RedactResult(text=redacted.text, findings=guard.findings(redacted.findings)))
    else:
        io.print_text(redacted.text + ("\n" if is_private else ""))
    for _, message in redactor.alerts:
        io.console(stderr=True).print(message, style="yellow")
