from typing import TYPE_CHECKING

import click

from ctxsieve.cli import io
from ctxsieve.cost.prices import dollars
from ctxsieve.errors import InputError, NotFoundError
from ctxsieve.text.figures import counted

if TYPE_CHECKING:
    from ctxsieve_protocol.session import SessionInfo

_NONE_YET = "this workspace has no session yet"


@click.group("sessions")
def command() -> None:
    """List, show, pause and forget this workspace's sessions."""


@command.command("list")
@io.limit_option(20, "sessions")
@io.json_option
def list_sessions(limit: int, as_json: bool) -> None:
    """List the most recent sessions."""
    from rich.text import Text

    from ctxsieve_protocol.session import LIST_SESSIONS, ListSessionsParams

    result = io.open_service().call(LIST_SESSIONS, ListSessionsParams(limit=limit))
    if as_json:
        io.print_json(result)
        return
    console = io.console()
    for info in result.sessions:
        name = Text(io.printable(info.session), "bold")
        console.print(name, _facts(info), sep="  ", soft_wrap=True)
        console.print(f"  {info.line}", style="dim", soft_wrap=True)
    if not result.sessions:
        click.echo(f"{_NONE_YET.capitalize()}.")


@command.command("show")
@click.argument("name", metavar="[SESSION]", required=False)
@io.json_option
def show(name: str | None, as_json: bool) -> None:
    """Show a session's progress, spend and alerts.

    Without SESSION, the most recent one's.
    """
    from ctxsieve_protocol.base import SessionParams
    from ctxsieve_protocol.session import STATUS

    service = io.open_service()
    found = [service.reader.find(name)] if name else service.reader.recent()
    if not found:
        raise NotFoundError(_NONE_YET)
    info = service.reader.info(found[0])
    note = service.call(STATUS, SessionParams(session=name or info.session)).note
    if as_json:
        io.print_json(info.model_dump() | {"note": note})
        return
    alerts = "\n".join(f"Alert: {alert.message}" for alert in info.alerts)
    io.print_text(
        "\n\n".join(filter(None, (f"{info.session}  {_facts(info)}", note, alerts))) + "\n"
    )


@command.command("pause")
@click.argument("name", metavar="[SESSION]", required=False)
def pause(name: str | None) -> None:
    """Refuse the next requests of a session and its side agents.

    Without SESSION, those of the most recent one.
    """
    service = io.open_service()
    found = [service.reader.find(name)] if name else service.reader.recent()
    if not found:
        raise NotFoundError(_NONE_YET)
    session = found[0]
    if not name:  # the latest request may be a side agent's
        session = next((s for s in found if s.keys.owner == session.summary.lead), session)
    service.limits.pause(session.keys)
    io.print_text(
        f"Paused {service.reader.name_of(session)}. `ctxsieve sessions resume` lets it go on.\n"
    )


@command.command("resume")
@click.argument("name", metavar="[SESSION]", required=False)
def resume(name: str | None) -> None:
    """Let a paused session go on.

    SESSION may be left out when only one is paused.
    """
    service = io.open_service()
    reader, limits = service.reader, service.limits
    if name:
        found = [reader.find(name)]
    else:
        found = [session for session in reader.recent() if limits.is_paused(session.keys, None)]
    if not found:
        raise NotFoundError("no session of this workspace is paused")
    names = ", ".join(map(reader.name_of, found))
    if len(found) > 1:
        raise InputError(f"several sessions are paused, so name one: {names}")
    limits.resume(found[0].keys, found[0].summary.lead)
    io.print_text(f"Resumed {names}. Send the agent a message, and it goes on.\n")


@command.command("forget")
@click.argument("names", metavar="SESSION...", nargs=-1, required=True)
def forget(names: tuple[str, ...]) -> None:
    """Remove sessions from disk: messages, handles, notes and ledger."""
    from ctxsieve.session import retention

    service = io.open_service()
    for session in {s.keys: s for s in map(service.reader.find, names)}.values():
        retention.forget(service.sessions, service.handles, session.keys)
        io.print_text(f"Forgot {service.reader.name_of(session)}.\n")


def _facts(info: "SessionInfo") -> str:
    totals = info.totals
    facts = ["paused" if info.paused else None, io.moment(info.updated), info.model]
    if totals.requests:
        facts.append(counted(totals.requests, "request"))
        spent = dollars(totals.spent, totals.estimated)
        if totals.estimated_from:
            spent += f" (price estimated from {', '.join(totals.estimated_from)})"
        facts.append(spent if totals.spent is None else f"spent {spent}")
        facts.append(None if totals.saved is None else f"saved {dollars(totals.saved, True)}")
    if info.alerts:
        facts.append(counted(len(info.alerts), "alert"))
    return " · ".join(filter(None, facts))
