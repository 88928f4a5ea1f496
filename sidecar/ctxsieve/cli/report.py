"""A bundle's report and messages, for a person."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table

from ctxsieve.cli import io
from ctxsieve.cost.prices import dollars
from ctxsieve.transcript import Kind, Transcript
from ctxsieve_protocol.context import Report
from ctxsieve_protocol.ledger import LedgerEntry
from ctxsieve_protocol.privacy import Exposure, Finding

_ROWS = 12
_UNREADABLE = (Kind.MEDIA, Kind.TOOL)


def print_report(console: Console, report: Report | LedgerEntry) -> None:
    console.print(_totals(report))
    if isinstance(report, Report) and (budget := report.budget):
        verdict = "is met." if budget.met else "cannot be met. What needs the room:"
        console.print(f"\nThe budget of {budget.limit:,} tokens {verdict}")
        needs = [(need.what, io.tokens(need.tokens, True)) for need in budget.needs]
        _section(console, "", ("", ">"), [] if budget.met else needs)
    cuts = [
        (str(cut.message), io.tokens(cut.tokens, True), cut.handle or "", cut.reason)
        for cut in sorted(report.cuts, key=lambda cut: -cut.tokens)
    ]
    title = "Cut, largest first (`ctxsieve recall HANDLE` prints the text)"
    _section(console, title, (">message", ">tokens", "handle", "why"), cuts)
    _findings(console, "Redacted", report.findings)
    if isinstance(report, LedgerEntry):
        _findings(console, "Restored in the reply", report.restored)
    alerts = [("" if a.index is None else str(a.index), a.code, a.message) for a in report.alerts]
    _section(console, "Alerts", (">message", "code", "what"), alerts)


def print_transcript(console: Console, transcript: Transcript) -> None:
    for message in (transcript.preamble, *transcript.messages):
        for part in message.parts:
            heading = " ".join([message.role, part.kind, part.tool]).replace(" text", "").strip()
            opaque = part.signed or part.kind in _UNREADABLE
            text = f"({len(part.text):,} characters)" if opaque else part.text
            print_messages(console, [(heading, text)])


def print_messages(console: Console, messages: Iterable[tuple[str, str]]) -> None:
    for heading, text in messages:
        console.print(heading, style="bold cyan")
        console.print(text.rstrip("\n") + "\n", soft_wrap=True)


def _change(before: float, after: float) -> str:
    return f"{round(100 * (after - before) / before):+d}%" if before else ""


def _totals(report: Report | LedgerEntry) -> Table:
    tokens, cost = report.tokens, report.cost
    table = io.table("", ">before", ">after", ">change", "")
    counts = (io.tokens(count, tokens.estimated) for count in (tokens.before, tokens.after))
    table.add_row("tokens", *counts, _change(tokens.before, tokens.after))
    if cost:
        prices = (dollars(amount, estimated=True) for amount in (cost.before, cost.after))
        model = report.model
        if cost.estimated_from:
            model = f"{model} (price estimated from {cost.estimated_from})"
        table.add_row("input cost", *prices, _change(cost.before, cost.after), model)
    else:
        table.add_row("input cost", "unpriced", "unpriced", "", report.model or "no model named")
    return table


def _findings(console: Console, title: str, findings: Sequence[Finding]) -> None:
    rows = [(str(f.count), f.kind, f.placeholder, f.source or "") for f in findings]
    _section(console, title, (">times", "kind", "placeholder", "from"), rows)


def _section(
    console: Console, title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    if not rows:
        return
    if title:
        console.print(f"\n{title}", style="bold")
    table = io.table(*columns)
    for row in rows[:_ROWS]:
        table.add_row(*row)
    console.print(table)
    if len(rows) > _ROWS:
        console.print(f"and {len(rows) - _ROWS} more; --json lists all", style="dim")


def print_exposures(console: Console, exposures: Iterable[Exposure]) -> None:
    for exposure in exposures:
        console.print(
            io.printable(f"In session {exposure.session}: {exposure.message}"), style="yellow"
        )
