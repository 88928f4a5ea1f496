"""An audit in two passes: the usage of every log, then the conversations of the newest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ctxsieve.agents.logs.reader import Log
from ctxsieve.agents.logs.run import Run
from ctxsieve.agents.sources import Source
from ctxsieve.audit.analysis import Analyst, Point
from ctxsieve.audit.report import build_report
from ctxsieve.audit.usage import Account, Spending
from ctxsieve.audit.wording import Wording
from ctxsieve.errors import InputError
from ctxsieve_protocol.audit import AuditReport

ANALYSED_CHARACTERS = 10_000_000

Progress = Callable[[str, float], None]  # the stage, and the share of it that is done


@dataclass(frozen=True)
class Audit:
    report: AuditReport
    timelines: list[list[Point]]  # one for each of the report's sessions


def audit(
    sources: Sequence[Source],
    analyst: Analyst,
    room: float = ANALYSED_CHARACTERS,
    progress: Progress = lambda stage, done: None,
) -> Audit:
    """`room` bounds the conversation that is analysed and replayed. Usage is never bounded."""
    size, read = sum(source.size for source in sources) or 1, 0

    def advance(count: int) -> None:
        nonlocal read
        read += count
        progress("Reading usage", read / size)

    analyst.spending.read(sources, advance)
    coverage = _analyse(analyst.spending, analyst, room, progress)
    report, sessions = build_report(analyst, coverage, Wording(analyst.guard.snapshot()))
    if not sessions:
        first = report.skipped[0] if report.skipped else None
        more = f" (and {len(report.skipped) - 1} more)" if len(report.skipped) > 1 else ""
        raise InputError(f"{first.file}: {first.reason}{more}" if first else "no request to audit")
    return Audit(report, [analyst.costs(session).points.get(session, []) for session in sessions])


def _analyse(
    spending: Spending, analyst: Analyst, room: float, progress: Progress
) -> dict[Account, str]:
    """Returns how much of each session was analysed."""
    newest = sorted(
        spending.sessions.values(), key=lambda s: s.ended or s.sources[0].modified, reverse=True
    )
    logs: dict[Source, Log] = {}
    for source in dict.fromkeys(source for session in newest for source in session.sources):
        if room > 0:
            try:
                logs[source] = source.read(Log(room), lambda _: None)
                room = logs[source].room
            except InputError as error:
                spending.skipped[source.name, str(error)] += 1
    work: list[tuple[Run, int, Account, Source]] = [
        (run, number, session, source)
        for source, log in logs.items()
        for run, (number, session) in zip(log.runs, spending.runs[source], strict=False)
        if session
    ]
    total, done = sum(len(run.messages) for run, *_ in work) or 1, 0

    def reached(index: int) -> None:
        progress("Replaying", (done + index) / total)

    for run, number, session, source in sorted(work, key=lambda item: item[0].side):
        analyst.study(run, number, session, source, reached)
        done += len(run.messages)
    coverage = {}
    for session in {session for _, _, session, _ in work}:
        whole = all(source in logs and logs[source].whole for source in session.sources)
        coverage[session] = "all" if whole else "part"
    return coverage
