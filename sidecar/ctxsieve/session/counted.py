"""Each message's share of a report, kept so that a request only counts what has changed."""

from collections.abc import Sequence
from dataclasses import dataclass

from ctxsieve.cost.counting import LONGEST_COUNTED, Counter
from ctxsieve.session.entry import Entry, SentView, tokens_in
from ctxsieve.transcript import Kind, Message
from ctxsieve_protocol.context import Cut


@dataclass(frozen=True, slots=True)
class Counted:
    form: SentView
    original: int  # tokens
    before: int  # with the files that the caller asked for, which are no cost of ours
    after: int
    exact: bool  # false when it holds what no vocabulary can count
    cuts: list[Cut]


def recount(
    counted: list[Counted], entries: Sequence[Entry], originals: Sequence[Message], counter: Counter
) -> None:
    for index, entry in enumerate(entries):
        known = index < len(counted)
        if known and counted[index].form is entry.form:
            continue
        original = originals[index]
        own = counted[index].original if known else tokens_in(original, counter.count)
        outgoing = entry.outgoing(original)
        after = sum(own if m is original else tokens_in(m, counter.count) for m in outgoing)
        asked_for = any(name.startswith("file ") for name, _ in entry.form.quoted)
        before = own + (
            tokens_in(outgoing[-1], counter.count) if asked_for and entry.form.after else 0
        )
        exact = not any(
            part.signed or part.kind is Kind.MEDIA or len(part.text) > LONGEST_COUNTED
            for part in original.parts
        )
        cuts = [Cut(message=index, **cut._asdict()) for cut in entry.form.cuts]
        counted[index : index + 1] = [Counted(entry.form, own, before, after, exact, cuts)]
