"""What each piece of the fixed prompt has cost in this workspace, from its stored sessions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ctxsieve.agents.registry import agent_of_session
from ctxsieve.cost.counting import Counter as TokenCounter
from ctxsieve.cost.prices import MILLION
from ctxsieve.cost.pricing import Pricing
from ctxsieve.privacy.guard import Guard
from ctxsieve.prompt.pieces import SKILL_LIST, Piece, pieces_of, servers_of
from ctxsieve.prompt.record import SKILL, PromptRecord, PromptRecords
from ctxsieve.prompt.unused import always_sent
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store.keys import SessionKeys
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.prompt import AgentPrompt, PromptCostsResult, PromptItem, PromptKind

Key = tuple[PromptKind, str]


class Measured(NamedTuple):
    summary: SessionSummary
    items: dict[Key, PromptItem]
    offered: set[str]  # only these can be left out; an agent may declare others in a message


@dataclass
class PromptCosts:
    workspace: Workspace
    records: PromptRecords
    guard: Guard
    counter: TokenCounter
    pricing: Pricing

    def __post_init__(self) -> None:
        self._count = cache(self.counter.count)  # sessions repeat each other's texts
        self._settings = self.workspace.settings().prompt

    def report(self) -> PromptCostsResult:
        sessions = self.records.all()
        used = {name for *_, record in sessions for name in record.used}
        by_agent: dict[str | None, list[Measured]] = defaultdict(list)
        for keys, summary, record in sessions:
            agent = agent_of_session(summary.name)
            if not (agent and summary.name.endswith("/auxiliary")):
                items = self._items(keys, summary, record, agent, used)
                by_agent[agent].append(Measured(summary, items, record.offered))
        prompts = [_summed(agent, measured) for agent, measured in by_agent.items()]
        redactor = self.guard.snapshot()
        for item in (item for prompt in prompts for item in prompt.items):
            item.name = redactor.text(item.name).text
            item.parent = item.parent and redactor.text(item.parent).text
        return PromptCostsResult(
            prompts=[prompt for prompt in prompts if prompt.items],
            unused_tools=self._settings.unused_tools,
            estimated=any(self.counter.estimated(summary.model) for _, summary, _ in sessions),
        )

    def _items(
        self,
        keys: SessionKeys,
        summary: SessionSummary,
        record: PromptRecord,
        agent: str | None,
        used: set[str],
    ) -> dict[Key, PromptItem]:
        archive = self.records.sessions.archive(keys)
        stored = filter(None, (archive.preamble(record.preamble), *archive.chain(record.opening)))
        loaded = record.offered - record.left_out.keys()
        pieces = list(pieces_of((message.whole for message in stored), loaded))
        pieces += (Piece("tool", name) for name in record.left_out)
        parents: dict[Key, Key] = {
            ("tool", tool): ("server", server) for tool, server in servers_of(pieces, agent).items()
        }
        parents |= {("skill", p.name): ("skills", SKILL_LIST) for p in pieces if p.kind == "skill"}

        sent: Counter[Key] = Counter()
        for piece in pieces:
            sent[piece.kind, piece.name] += self._count(piece.text)
        whole = sent.copy()
        for name, sizes in record.left_out.items():
            whole["tool", name], sent["tool", name] = sizes
        in_use: dict[Key, bool] = {
            (kind, name): (name if kind == "tool" else SKILL + name) in used
            for kind, name in whole
            if kind in ("tool", "skill")
        }
        for key, parent in parents.items():
            whole[parent] += whole[key]
            sent[parent] += sent[key]
            in_use[parent] = in_use.get(parent, False) or in_use[key]

        built_in = {piece.name for piece in pieces if piece.built_in}
        rate = self._dollars_per_token(summary)
        return {
            key: PromptItem(
                kind=key[0],
                name=key[1],
                parent=parents[key][1] if key in parents else None,
                tokens=tokens,
                sent_tokens=sent[key],
                dollars=None if rate is None else sent[key] * rate,
                sessions=1,
                used=None if key[1] in built_in - used else in_use.get(key),
                always_sent=key[0] == "tool"
                and (key[1] in built_in or always_sent(key[1], self._settings.keep)),
            )
            for key, tokens in whole.items()
            if tokens or key in parents
        }

    def _dollars_per_token(self, summary: SessionSummary) -> float | None:
        price = self.pricing.price(summary.model)
        if price is None:
            return None
        return (price.cache_write + price.cache_read * (summary.totals.requests - 1)) / MILLION


def _summed(agent: str | None, measured: Sequence[Measured]) -> AgentPrompt:
    """`measured` has the latest session first, and an item's sizes are its latest."""
    items: dict[Key, PromptItem] = {}
    for session in measured:
        for key, item in session.items.items():
            if (total := items.setdefault(key, item)) is not item:
                total.sessions += 1
                total.used = total.used or item.used
                if item.dollars is not None:
                    total.dollars = (total.dollars or 0) + item.dollars
    # A side agent, whose session is named below its parent's, has a prompt of its own.
    main = min(measured, key=lambda each: bool(agent) and "/" in each.summary.name)
    latest = main.items.values()
    ranked = sorted(items.values(), key=lambda item: -item.tokens)
    ordered = []
    for top in (item for item in ranked if item.parent is None):
        inner = {"server": "tool", "skills": "skill"}.get(top.kind)
        ordered += [top, *(i for i in ranked if (i.kind, i.parent) == (inner, top.name))]
    return AgentPrompt(
        agent=agent,
        sessions=len(measured),
        requests=sum(session.summary.totals.requests for session in measured),
        tokens=sum(item.tokens for item in latest if item.parent is None),
        sent_tokens=sum(item.sent_tokens for item in latest if item.parent is None),
        unused_tokens=sum(
            item.tokens
            for item in latest
            if item.kind == "tool"
            and item.name in main.offered
            and not (item.used or item.always_sent)
        ),
        items=ordered,
    )
