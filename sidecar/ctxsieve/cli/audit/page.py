"""The audit as one page, with no script and nothing to fetch."""

from collections.abc import Iterator, Sequence
from importlib.resources import files

from ctxsieve.audit.auditor import Audit
from ctxsieve.audit.pieces import Category
from ctxsieve.cli.audit import phrases as say
from ctxsieve.cli.audit.charts import context_chart, cost_chart, legend
from ctxsieve.cli.audit.markup import Content, Markup, table, tag
from ctxsieve.cli.io import moment
from ctxsieve.cost.prices import dollars
from ctxsieve.privacy.placeholders import LOCAL_PATH
from ctxsieve.text.figures import brief, counted
from ctxsieve_protocol.audit import Analysis, AuditReport, Expense, Location, Portion, Spend

_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'\"><title>ctxsieve audit</title>"
)
_CHARTED = 20
_SPEND = (
    ">Cost",
    ">Requests",
    ">Input",
    ">Cache read",
    ">Write 5 min",
    ">Write 1 h",
    ">Output",
    ">Hits",
)
_UNLOGGED = (
    "Unlogged tokens were billed, but the log does not show them: the harness's system prompt and "
    "tool schemas, and history such as encrypted reasoning or what came before the log began."
)
_METHOD = (
    "Spend is the provider's usage at list prices; a subscription is billed differently. Figures "
    "with ~ are estimates. The replay assumes that the agent would have acted as recorded, and "
    "charges one more request wherever a step needed text that had been cut. It does not show "
    "whether a task would have succeeded."
)


def render_page(audit: Audit) -> str:
    report, analysis = audit.report, audit.report.analysis
    covered = say.coverage(report)
    body: list[Content] = [
        tag("header", tag("h1", "ctxsieve audit"), tag("p.quiet", say.scope(report))),
        tag("div.cards", _cards(report)),
        tag("p.notice", covered) if covered else None,
    ]
    if analysis and say.has_conversations(analysis):
        body += [
            _section("Step by step", _charts(audit)),
            _section("Where it went", _where(analysis)),
            _section("What left the machine", _leaks(analysis)),
        ]
    if analysis:
        body += (
            _section("What was costly", _costly(analysis)),
            _section("Warnings", _warnings(analysis)),
        )
    body.append(_section("Spend", _spend(report)))
    if report.skipped:
        rows = ((tag("code", s.file), s.reason, f"{s.count:,}") for s in report.skipped)
        body.append(_section("Skipped", table(("File", "Reason", ">Times"), rows)))
    if analysis and analysis.actions:
        body.append(_section("What would save you most", _actions(analysis)))
    style = Markup(files(__package__).joinpath("page.css").read_text(encoding="utf-8"))
    main = tag("main", body, tag("footer.quiet", _METHOD))
    page = tag("html", tag("head", _HEAD, tag("style", style)), tag("body", main), lang="en")
    return f"<!DOCTYPE html>\n{page}\n"


def _section(title: str, content: Content) -> Markup:
    return tag("section", tag("h2", title), content)


def _titled(title: str, content: Content, note: str = "") -> Markup:
    return tag("div", tag("h3", title), tag("p.quiet", note) if note else None, content)


def _card(title: str, figure: str, note: str, tone: str = "plain") -> Markup:
    return tag(f"div.card.{tone}", tag("h2", title), tag("strong", figure), tag("p", note))


def _cards(report: AuditReport) -> Iterator[Markup]:
    total, analysis = report.total, report.analysis
    about = "~" if total.estimated else ""
    hits = f"{about}{say.percent(total.cache_hit_rate or 0)} of input from cache"
    note = f"{counted(total.requests, 'request')}, {hits}"
    yield _card("Spent", dollars(total.cost, total.estimated), note)
    if report.sieved:
        saved = report.sieved.saved
        tone = "good" if saved and saved > 0 else "plain"
        yield _card(
            "ctxsieve saved",
            dollars(saved, True),
            f"{say.protected(report)}: {say.sieved(report.sieved)}",
            tone,
        )
    if analysis and (saving := analysis.saving):
        share = f"~{say.percent(saving.share)}"
        figure, of = (
            (share, "Of") if saving.saved is None else (dollars(saving.saved, True), f"{share} of")
        )
        bill = "the unprotected requests' bill" if report.sieved else "the whole bill"
        note = f"{of} {bill}, {say.net_of(saving)}. {say.lacking(saving)}."
        yield _card(
            "ctxsieve would have saved", figure, note, "good" if saving.share > 0 else "plain"
        )
    if analysis and say.has_conversations(analysis):
        rotate, others = (
            sum(leak.rotate for leak in analysis.leaks),
            say.other_leaks(analysis.leaks),
        )
        note = (
            f"{'Also sent' if rotate else 'Sent'} {others}" if others else "Nothing else was found"
        )
        note += f". {say.withheld(analysis)}" if analysis.withheld else ""
        note += ". Only part of the logs was checked." if say.is_partial(report) else ""
        yield _card("Credentials to rotate", f"{rotate:,}", note, "bad" if rotate else "plain")
    if analysis:
        codes = say.tallied(warning.code for warning in analysis.warnings)
        yield _card("Warnings", f"{len(analysis.warnings):,}", codes or "No sign of trouble")


def _charts(audit: Audit) -> Iterator[Content]:
    pairs = [pair for pair in zip(audit.report.sessions, audit.timelines, strict=True) if pair[1]]
    pairs.sort(key=lambda pair: (-(pair[0].cost or 0), -pair[0].requests))
    for number, (session, points) in enumerate(pairs[:_CHARTED]):
        facts = [moment(session.started), session.agent, counted(session.requests, "request")]
        facts += [say.saved(session.saving)] if session.saving else []
        facts += ["protected"] if session.protected_requests == session.requests else []
        summary = tag(
            "summary",
            tag("b", dollars(session.cost, session.estimated)),
            tag("code", say.short(session.session), title=session.session),
            tag("span.quiet", " · ".join(filter(None, facts))),
        )
        priced = session.saving.saved is not None if session.saving else session.cost is not None
        charts = tag("div.pair", context_chart(points), cost_chart(points, priced))
        yield tag("details.session", summary, charts, **({} if number else {"open": ""}))
    if len(pairs) > _CHARTED:
        yield tag("p.quiet", f"The {_CHARTED} costliest of {len(pairs):,} analysed sessions.")


def _at(location: Location) -> Markup:
    where = tag("code", say.where(location))
    return tag("span.at", f"step {location.step} ", where, title=location.file)


def _portions(heading: str, portions: Sequence[Portion], coloured: bool = False) -> Content:
    def row(portion: Portion) -> Sequence[Content]:
        width = f"width:{100 * portion.share / (portions[0].share or 1):.1f}%"
        bar = tag("span.bar", tag(f"i.{portion.name if coloured else 'plain'}", style=width))
        name = say.NAMES[portion.name] if coloured else portion.name
        return (
            name,
            bar,
            f"~{brief(portion.tokens)}",
            say.percent(portion.share),
            _cost(portion),
        )

    return table((heading, "", ">Tokens", ">Share", ">Cost"), map(row, portions), 9)


def _cost(portion: Portion) -> str:
    return dollars(portion.cost, portion.cost is not None)


def _where(analysis: Analysis) -> Iterator[Content]:
    order = [*Category, "output", "other-calls"]
    categories = sorted(analysis.categories, key=lambda each: order.index(each.name))
    harness = say.harness(categories).share
    yield tag("p", f"The harness took {say.percent(harness)}, the task {say.percent(1 - harness)}.")
    yield tag("div.stack", (tag(f"i.{c.name}", style=f"flex:{c.share:.4f}") for c in categories))
    yield legend((c.name, f"{say.NAMES[c.name]} {say.percent(c.share)}") for c in categories)
    if any(each.name in (Category.UNLOGGED, Category.HIDDEN) for each in categories):
        yield tag("p.quiet.aside", _UNLOGGED)
    blocks = [
        _titled("By category", _portions("Category", analysis.categories, True)),
        _titled("By tool, calls and results", _portions("Tool", analysis.tools)),
        _titled("New against resent", _portions("Tokens", analysis.flows, True)),
    ]
    if analysis.schemas:
        blocks.append(_titled("Tool schemas", _portions("Tool", analysis.schemas)))
    if analysis.instruction_files:
        blocks.append(_titled("Instruction files", _portions("File", analysis.instruction_files)))
    yield tag("div.pair", blocks)


def _leaks(analysis: Analysis) -> Content:
    rows = (
        (
            tag("b.bad", "Rotate") if leak.rotate else "",
            tag("span.whole", leak.kind),
            [
                tag("code", leak.place),
                tag("span.quiet", f" (from {leak.source})") if leak.source else None,
            ],
            f"{leak.count:,}",
            _at(leak),
        )
        for leak in analysis.leaks
    )
    shown = 3 + sum(leak.kind != LOCAL_PATH for leak in analysis.leaks)
    note = "Found under today's privacy rules. No value is shown: the log's line has it."
    return tag("p.quiet", note), table(("", "Kind", "First in", ">Times", "Where"), rows, shown)


def _costly(analysis: Analysis) -> Iterator[Markup]:
    def listed(
        title: str, heading: str, expenses: Sequence[Expense], note: str, shown: int
    ) -> Markup:
        name = say.CAUSES.__getitem__ if heading == "Cause" else lambda text: tag("code", text)
        rows = ((name(e.name), f"~{brief(e.tokens)}", say.amount(e), _at(e)) for e in expenses)
        total = f": {say.amount(say.summed('', expenses))}" if expenses else ""
        return _titled(
            title + total, table((heading, ">Tokens", ">Cost", "Where"), rows, shown), note
        )

    note = "What was paid beyond the price of a cache hit."
    yield listed("Cache breaks", "Cause", analysis.cache_breaks, note, 5)
    if say.has_conversations(analysis):
        note = "A result is paid for again in every request after it."
        yield listed("Costliest results", "Result of", analysis.costliest_results, note, 10)
    if analysis.one_liners:
        note = "Each read a long history to write one line."
        yield listed("Status and title calls", "Reply", analysis.one_liners, note, 5)


def _warnings(analysis: Analysis) -> Iterator[Content]:
    rows = ((tag("span.whole", w.code), w.message, _at(w)) for w in analysis.warnings)
    yield table(("Kind", "What happened", "Where it began"), rows)
    if len(tasks := say.telling(analysis.tasks)) > 1:
        headings = ("Position in the session", ">Tasks", ">Tool calls", ">Failed", ">Each task")
        groups = (
            (
                g.position,
                f"{g.tasks:,}",
                f"{g.calls:,}",
                say.percent(say.failure_rate(g)),
                say.cost_per_task(g),
            )
            for g in tasks
        )
        yield _titled("As tasks chain", table(headings, groups), "A task begins with each prompt.")


def _actions(analysis: Analysis) -> Iterator[Markup]:
    for action in analysis.actions:
        what = tag("div", tag("p", action.advice), tag("code", action.command))
        yield tag("div.action.good", tag("strong", say.gain(action)), what)
    yield tag("p.quiet.aside", "Each is an estimate for these sessions, on its own. They overlap.")


def _figures(spend: Spend) -> tuple[str, ...]:
    usage, about = spend.usage, "~" if spend.estimated else ""
    hour = usage.cache_write_hour_tokens
    counts = usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens - hour, hour
    return (
        dollars(spend.cost, spend.estimated),
        f"{spend.requests:,}",
        *(f"{about}{count:,}" if count else "0" for count in (*counts, usage.output_tokens)),
        about + say.percent(spend.cache_hit_rate or 0),
    )


def _spend(report: AuditReport) -> Iterator[Markup]:
    models = ((tag("span.whole", model.name), *_figures(model)) for model in report.models)
    yield _titled("By model", table(("Model", *_SPEND), models))
    days = ((tag("span.whole", day.name), *_figures(day)) for day in reversed(report.days))
    yield _titled("By day", table(("Day", *_SPEND), days))
    sessions = (
        (
            tag("code", say.short(s.session), title=s.session),
            tag("span.whole", moment(s.started)),
            *_figures(s),
        )
        for s in sorted(report.sessions, key=lambda session: -(session.cost or 0))
    )
    yield _titled("By session", table(("Session", "Started", *_SPEND), sessions))
