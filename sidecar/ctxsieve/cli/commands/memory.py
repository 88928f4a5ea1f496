from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ctxsieve.cli import io
from ctxsieve.errors import NotFoundError

if TYPE_CHECKING:
    from ctxsieve.rpc import Call


@click.group("memory")
def command() -> None:
    """Keep facts across sessions.

    An entry is a task's specification, a data schema, a tool's settings or a constraint.
    """


@command.command("list")
@click.argument("query", nargs=-1)
@io.json_option
def list_entries(query: tuple[str, ...], as_json: bool) -> None:
    """Show all entries, or those that bear on QUERY."""
    from ctxsieve.memory.entries import describe
    from ctxsieve_protocol.memory import LIST_MEMORY, ListMemoryParams

    result = io.open_service().call(LIST_MEMORY, ListMemoryParams(query=" ".join(query) or None))
    if as_json:
        io.print_json(result)
    elif result.entries:
        io.print_text("\n\n".join(map(describe, result.entries)) + "\n")
    else:
        click.echo("No entry matches." if query else "No entries. Add one: ctxsieve memory put -h")


@command.command("put")
@click.argument("kind", type=click.Choice(["task", "schema", "tool", "constraint"]))
@click.argument("name")
@click.argument("text", required=False)
@click.option("--file", type=Path, metavar="FILE", help="Bind a schema to CSV, JSON or SQLite.")
@io.json_option
def put(kind: str, name: str, text: str | None, file: Path | None, as_json: bool) -> None:
    """Add the entry NAME, or replace it. Without TEXT or a file, the text comes from stdin."""
    if text == "-" or (text is None and file is None):
        text = io.read_text(text)
    bound = str(file.absolute()) if file else None
    _save(io.open_service().call, as_json, kind=kind, name=name, text=text or "", file=bound)


@command.command("edit")
@click.argument("name")
def edit(name: str) -> None:
    """Change an entry's text in your editor."""
    from ctxsieve_protocol.memory import LIST_MEMORY, ListMemoryParams

    call = io.open_service().call
    entries = call(LIST_MEMORY, ListMemoryParams()).entries
    entry = next((entry for entry in entries if entry.name == name), None)
    if entry is None:
        raise NotFoundError("no memory entry has that name")
    text = click.edit(entry.text, extension=".md", require_save=False)
    if text is None or text.strip() == entry.text:
        click.echo("Unchanged.")
    else:
        _save(call, False, kind=entry.kind, name=name, text=text, file=entry.file)


@command.command("delete")
@click.argument("name")
def delete(name: str) -> None:
    """Remove an entry from disk."""
    from ctxsieve_protocol.memory import DELETE_MEMORY, MemoryNameParams

    entry = io.open_service().call(DELETE_MEMORY, MemoryNameParams(name=name))
    io.print_text(f"Deleted {entry.name}.\n")


def _save(call: "Call", as_json: bool, **fields: Any) -> None:
    from ctxsieve.memory.entries import describe
    from ctxsieve_protocol.memory import PUT_MEMORY, PutMemoryParams

    entry = call(PUT_MEMORY, PutMemoryParams(**fields))
    if as_json:
        io.print_json(entry)
    else:
        io.print_text(describe(entry) + "\n")
