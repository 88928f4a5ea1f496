"""The audit on one screen. Rows are ranked, and the least telling go when the screen is short."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from ctxsieve.audit.pieces import HARNESS
from ctxsieve.cli.audit import phrases as say
from ctxsieve.cli.io import moment, printable
from ctxsieve.cost.prices import dollars
from ctxsieve.text.figures import brief, counted
from ctxsieve_protocol.audit import Analysis, AuditReport, Location, NamedSpend, Portion, Spend

_HEADING, _BAR, _WIDE = 10, 10, 100  # columns
_ALWAYS, _WANTED, _SPACING, _DETAIL, _EXTRA = range(5)


@dataclass(frozen=True, slots=True)
class _Row:
    rank: int
    text: Text
    place: str = ""  # stays whole when the text is cut


def _row(rank: int, *spans: str | tuple[str, str], at: Location | None = None) -> _Row:
    styled = ((span, "") if isinstance(span, str) else span for span in spans)
    text = Text.assemble(*((printable(text), style) for text, style in styled))
    # A database has no lines, and a whole JSON document is often on the first.
    step = f", step {at.step}" if at and at.line in (None, 1) else ""
    return _Row(rank, text, printable(f"  {say.where(at)}{step}") if at else "")


def print_summary(console: Console, report: AuditReport, page: str | None) -> None:
    analysis = report.analysis
    sections = {"Spent": _spent(report)}
    if analysis and say.has_conversations(analysis):
        sections |= {"Went to": _went_to(analysis, console), "Costly": _costly(analysis)}
        sections |= {"Leaked": _leaked(analysis, say.is_partial(report))}
    elif analysis:
        sections |= {"Costly": _costly(analysis)}
    if analysis:
        sections |= {"Warnings": _warnings(analysis)}
    sections |= {"ctxsieve": _saving(report), "": _notes(report, page)}
    if analysis:
        sections |= {"To save": _actions(analysis)}
    rows = [("", _row(_ALWAYS, ("Audit of ", "bold"), (say.scope(report), "bold")))]
    for heading, section in sections.items():
        if filled := [(heading, row) for row in section]:
            rows += [("", _row(_SPACING)), *filled]
    height = console.height - 2 if console.is_terminal else len(rows)  # two for the prompts
    ranked = sorted(range(len(rows)), key=lambda index: rows[index][1].rank)
    kept = set(ranked[:height])
    spacers = {index for index in ranked if rows[index][1].rank == _SPACING}
    if not spacers <= kept:  # all of the spacing, or none
        kept = set([index for index in ranked if index not in spacers][:height])
    previous = ""
    for heading, row in (rows[index] for index in sorted(kept)):
        label = (heading if heading != previous else "").ljust(_HEADING) if heading else ""
        line = Text.assemble((label, "bold cyan"), row.text)
        # On a narrow screen, what happened says more than where.
        place = row.place
        if console.is_terminal:
            place *= console.width >= min(_WIDE, len(line) + len(place))
            line.truncate(max(console.width - len(place), 1), overflow="ellipsis")
        console.print(line.append(place, "dim"), soft_wrap=True)
        previous = heading


def _cost(spend: Spend) -> str:
    return dollars(spend.cost, spend.estimated)


def _listed(groups: Sequence[NamedSpend]) -> str:
    return " · ".join(f"{group.name} {_cost(group)}" for group in groups[:4])


def _spent(report: AuditReport) -> Iterator[_Row]:
    total, usage = report.total, report.total.usage
    about = "~" if total.estimated else ""
    hits = f", {about}{say.percent(total.cache_hit_rate or 0)} of input from cache"
    basis = "" if total.cost is None else " at list prices"
    yield _row(
        _ALWAYS, (_cost(total), "bold"), f"{basis}, {counted(total.requests, 'request')}", hits
    )
    hour = usage.cache_write_hour_tokens
    amounts = {
        "in": usage.input_tokens,
        "cache read": usage.cache_read_tokens,
        "5m write" if hour else "cache write": usage.cache_write_tokens - hour,
        **({"1h write": hour} if hour else {}),
        "out": usage.output_tokens,
    }
    yield _row(_WANTED, " · ".join(f"{k} {about}{brief(n)}" for k, n in amounts.items()))
    if unpriced := [model.name for model in report.models if model.unpriced]:
        hint = f"No price for {', '.join(unpriced)}: add [prices] to .ctxsieve.toml"
        if unpriced == ["unknown"]:
            hint = "No model is named: set `model` in .ctxsieve.toml for prices"
        yield _row(_WANTED, (hint, "yellow"))
    if total.cost is None:
        return
    yield _row(_DETAIL, _listed(report.models))
    if len(days := [day for day in report.days if day.name != "unknown"]) > 1:
        yield _row(_EXTRA, _listed(days[::-1]))
    if len(report.sessions) > 1:
        top = max(report.sessions, key=lambda session: session.cost or 0)
        yield _row(_EXTRA, f"Costliest session {_cost(top)}, {moment(top.started)}  {top.session}")


def _went_to(analysis: Analysis, console: Console) -> Iterator[_Row]:
    def largest(portions: Sequence[Portion]) -> str:
        return ", ".join(f"{each.name} {say.percent(each.share)}" for each in portions)

    portions = [each for each in analysis.categories if each.name not in HARNESS]
    portions = sorted([*portions, say.harness(analysis.categories)], key=lambda p: -p.share)
    harness = largest([each for each in analysis.categories if each.name in HARNESS][:2])
    block = "#" if console.options.ascii_only else "■"
    for portion in (portion for portion in portions if portion.share):
        bar = block * max(round(_BAR * portion.share / portions[0].share), 1)
        cost = "" if portion.cost is None else f"{dollars(portion.cost, True):>10}"
        yield _row(
            _WANTED if portion.share >= 0.05 else _DETAIL,
            f"{say.NAMES.get(portion.name, portion.name):17}",
            (f"{bar:{_BAR}}", "blue"),
            f"{say.percent(portion.share):>6}{cost}  ",
            (harness if portion.name == "Harness" else "", "dim"),
        )
    if analysis.tools:
        yield _row(_WANTED, f"By tool, with its calls: {largest(analysis.tools[:3])}")
    resent = say.summed("", (flow for flow in analysis.flows if flow.name.startswith("resent")))
    new = say.summed("", (flow for flow in analysis.flows if flow.name == "new"))
    shares = f"{say.percent(resent.share)} paid for resending history, {say.percent(new.share)}"
    yield _row(_WANTED, f"{shares} for new input")


def _costly(analysis: Analysis) -> Iterator[_Row]:
    if breaks := analysis.cache_breaks:
        cost, causes = say.amount(say.summed("", breaks)), say.tallied(b.name for b in breaks)
        yield _row(
            _WANTED, (f"{cost} ", "yellow"), f"on {counted(len(breaks), 'cache break')}: {causes}"
        )
    if short := analysis.one_liners:
        what = f"on {counted(len(short), 'status or title call')} with a long history"
        yield _row(_WANTED, (f"{say.amount(say.summed('', short))} ", "yellow"), what)
    for rank, result in zip((_WANTED, _EXTRA, _EXTRA), analysis.costliest_results, strict=False):
        yield _row(rank, (f"{say.amount(result)} ", "yellow"), f"on one result of {result.name}")


def _leaked(analysis: Analysis, partial: bool) -> Iterator[_Row]:
    credentials = [leak for leak in analysis.leaks if leak.rotate]
    if credentials:
        urge = f"Rotate {counted(len(credentials), 'credential')}", "bold red"
        yield _row(_ALWAYS, urge, f": {say.tallied(leak.kind for leak in credentials)}")
        for rank, leak in zip((_WANTED, _DETAIL, _EXTRA), credentials, strict=False):
            yield _row(rank, f"{leak.kind} in {leak.place}", at=leak)
    elif partial:
        yield _row(_ALWAYS, ("No credential in the part that was checked", "yellow"))
    else:
        yield _row(
            _ALWAYS,
            ("No credential left", "green")
            if analysis.withheld
            else ("No credential found", "green"),
        )
    if withheld := say.withheld(analysis):
        yield _row(_WANTED, withheld)
    if others := say.other_leaks(analysis.leaks):
        yield _row(_WANTED, f"Sent {others}")


def _warnings(analysis: Analysis) -> Iterator[_Row]:
    warnings = analysis.warnings
    codes = say.tallied(warning.code for warning in warnings)
    yield _row(_ALWAYS, f"{len(warnings):,}: {codes}" if warnings else "None")
    for rank, warning in zip((_WANTED, _EXTRA, _EXTRA), warnings, strict=False):
        yield _row(rank, warning.message, at=warning)
    if trend := say.chaining(analysis.tasks):
        yield _row(_DETAIL, trend)


def _actions(analysis: Analysis) -> Iterator[_Row]:
    for action in analysis.actions:
        yield _row(
            _ALWAYS,
            (f"{say.gain(action)}  ", "bold green"),
            (action.command, "bold"),
            f"  {action.advice}",
        )


def _saving(report: AuditReport) -> Iterator[_Row]:
    if report.sieved:
        yield _row(_ALWAYS, say.protected(report))
        yield _row(_ALWAYS, (say.sieved(report.sieved), "bold green"))
    if report.analysis and (saving := report.analysis.saving):
        style = "bold green" if saving.share > 0 else "bold"
        yield _row(
            _ALWAYS,
            "the rest " if report.sieved else "",
            "would have cost ",
            (say.saved(saving), style),
        )
        yield _row(_WANTED, say.net_of(saving))
        yield _row(_ALWAYS, say.lacking(saving))


def _notes(report: AuditReport, page: str | None) -> Iterator[_Row]:
    if covered := say.coverage(report):
        yield _row(_ALWAYS, (covered, "yellow"))
    # Agents add kinds of record with most releases; that is seldom a loss.
    skips = sorted(report.skipped, key=lambda skipped: skipped.reason.startswith("unknown record"))
    for number, skipped in enumerate(skips[:3]):
        times = f" ({skipped.count:,})" if skipped.count > 1 else ""
        more = f" (1 of {len(skips):,})" if number == 0 and len(skips) > 1 else ""
        said = f"Skipped{more}: {skipped.reason}{times} in {say.short(skipped.file)}"
        yield _row(_EXTRA if number else _ALWAYS, (said, "yellow"))
    hint = f"Wrote {page}" if page else "For charts and every finding: --html audit.html"
    yield _row(_ALWAYS, (hint, "dim"))
