"""Whatever holds a conversation, as a provider request."""

from dataclasses import replace
from io import BytesIO
from typing import Any

import click

from ctxsieve import providers
from ctxsieve.agents.logs.plain import PlainReader
from ctxsieve.agents.logs.reader import Log
from ctxsieve.agents.transcripts import read_log, read_transcripts
from ctxsieve.errors import InputError
from ctxsieve.text import jsontext
from ctxsieve.text.encoding import decode
from ctxsieve.transcript import Transcript


def read_request(data: bytes, format: str | None) -> tuple[str, dict[str, Any]]:
    """A request or a list of messages is taken as it is. A log gives its main conversation."""
    survey = read_log(BytesIO(data), Log(room=0))
    if survey.runs[0].agent == PlainReader.agent:
        return _as_it_is(decode(data), format)
    for what, count in survey.skipped.items():
        click.echo(f"Skipped in the log: {what} ({count})", err=True)
    main = read_transcripts(data)[-1]
    preamble, *messages = (replace(m, wire=None) for m in (main.preamble, *main.messages))
    format = format or providers.DEFAULT.format
    return format, providers.render_request(
        format, Transcript(tuple(messages), preamble, main.model)
    )


def _as_it_is(text: str, format: str | None) -> tuple[str, dict[str, Any]]:
    document = _parse(text)
    if isinstance(document, dict) and "role" not in document:
        return format or providers.detect_format(document), document
    items = document if isinstance(document, list) else [document]
    format = format or providers.detect_format({"messages": items})
    return format, {providers.PROVIDERS[format].messages_field: items}


def _parse(text: str) -> Any:
    """One document, or JSON Lines. Unlike in a log, no broken line may be skipped."""
    try:
        return jsontext.loads(text)
    except ValueError as error:
        problem = str(error)
    items = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            items += [jsontext.loads(line)] if line.strip() else []
        except ValueError:
            where = f"line {number}" if items else problem
            raise InputError(f"not valid JSON: {where}") from None
    return items
