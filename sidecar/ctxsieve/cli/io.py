"""What the commands share: reading input, printing, and the workspace's service."""

import json
import re
import sys
from collections.abc import Callable
from datetime import datetime
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ctxsieve.errors import InputError
from ctxsieve.text.encoding import decode

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

    from ctxsieve.service import Service

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")

history_option = click.option(
    "--history",
    type=click.Choice(["auto", "frozen", "rewrite"]),
    help="Whether old steps may be folded. [default: from the settings]",
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def limit_option(default: int, things: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(
        "--limit",
        metavar="N",
        type=click.IntRange(min=1),
        default=default,
        show_default=True,
        help=f"How many of the newest {things}.",
    )


def open_service() -> "Service":
    """For the project around the current folder."""
    from ctxsieve.service import Service

    return Service()


def read_bytes(file: str | Path | None) -> bytes:
    """A file's content; stdin's for `-` or None."""
    if file is None and sys.stdin.isatty():
        raise InputError("name a file, or pipe text in")
    if file is None or str(file) == "-":
        return sys.stdin.buffer.read()
    try:
        return Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {printable(str(file))}: {error.strerror}") from None


def read_text(file: str | Path | None) -> str:
    return decode(read_bytes(file))


def print_json(value: Any) -> None:
    """Plain data, wire models, or a mix of them."""
    click.echo(json.dumps(value, indent=2, default=lambda model: model.model_dump()))


def print_text(text: str) -> None:
    """Exactly and in UTF-8 for a pipe; made harmless for a terminal."""
    if sys.stdout.isatty():
        click.echo(printable(text), nl=not text.endswith("\n"))
    else:
        click.echo(text.encode(errors="replace"), nl=False)


def printable(text: str) -> str:
    """With escape sequences and other controls spelt out, so that a terminal obeys none."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def console(stderr: bool = False) -> "Console":
    """Strings are never markup here, in tables too. Style with `style=` or `rich.text.Text`."""
    from rich.console import Console
    from rich.text import Text

    class PlainConsole(Console):
        def render_str(self, text: str, **options: Any) -> Text:
            return super().render_str(printable(text), **options)

    if isinstance(sys.stdout, TextIOWrapper):  # a pipe on Windows cannot take every character
        sys.stdout.reconfigure(errors="backslashreplace")
    return PlainConsole(stderr=stderr, markup=False, emoji=False, highlight=False)


def table(*columns: str) -> "Table":
    """A plain table. A heading that begins with `>` aligns its column to the right."""
    from rich.table import Table

    headed = any(name.lstrip(">") for name in columns)
    result = Table(box=None, pad_edge=False, header_style="bold", show_header=headed)
    for name in columns:
        right = name.startswith(">")
        result.add_column(name.lstrip(">"), justify="right" if right else "left", overflow="fold")
    return result


def print_unfolded(table: "Table") -> None:
    """Each row is one line, however narrow the terminal."""
    out = console()
    table.width = out.measure(table, options=out.options.update_width(sys.maxsize)).maximum
    out.print(table, crop=False)


def tokens(count: int, estimated: bool) -> str:
    return f"~{count:,}" if estimated else f"{count:,}"


def moment(time: float | None) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}" if time else ""
