"""Adds a request's `files` to the end of its history, once.

A harness may send the same `files` with every request. What is in context stays as it is: only a
file that has changed is added again, or, for a new goal, the passages that bear on that goal.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ctxsieve.files.document import Document
from ctxsieve.files.gather import Gathered
from ctxsieve.files.packing import Block, Packer
from ctxsieve.privacy.placeholders import Finding
from ctxsieve.session.additions import add_after
from ctxsieve.session.compose import MARGIN, Policy, room_in
from ctxsieve.session.message import FindingCounts, counts_of
from ctxsieve.session.state import SessionState
from ctxsieve.session.view import FILE_QUOTE, IN_PART
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Part
from ctxsieve_protocol.context import FilesReport

_FRAMING = 10  # tokens around the message that holds the files


@dataclass(frozen=True, slots=True)
class Attached:
    report: FilesReport | None = None
    findings: FindingCounts = field(default_factory=FindingCounts)


class Attachments:
    def __init__(
        self, state: SessionState, gathered: Gathered, names: Sequence[str], goal: str
    ) -> None:
        self._state, self._gathered = state, gathered
        self._list_name = f"{FILE_QUOTE}list {state.goal_hash(jsontext.dumps([goal, *names]))[:6]}"
        self._handles = {each: state.keep.handle_of(each.text) for each in gathered.documents}

    def wanted(self) -> list[Document]:
        """Those that the context lacks. Folding may take a copy away, so ask again after it."""
        quoted = self._quoted()
        copies = {name.removesuffix(IN_PART): (name, handle) for name, handle in quoted}
        was_ranked = self._list_name in copies
        wanted = []
        for document, handle in self._handles.items():
            name, copy = copies.get(f"{FILE_QUOTE}{document.name}", ("", None))
            if was_ranked:
                is_wanted = copy not in (None, handle)
            else:
                is_wanted = copy != handle or name.endswith(IN_PART)
            if is_wanted:
                wanted.append(document)
        return wanted

    def add(self, policy: Policy, count: Callable[[str], int]) -> Attached:
        state, documents = self._state, self.wanted()
        was_ranked = any(name == self._list_name for name, _ in self._quoted())
        gathered = self._gathered
        others = [] if was_ranked else gathered.others
        packer = Packer(gathered.ranker, documents, others, gathered.redact, state.keep.handle)
        packed = packer.pack(self._room(policy, count), count)
        for block in packed.blocks:
            name = f"{FILE_QUOTE}{block.document.name}{'' if block.shown == 'whole' else IN_PART}"
            add_after(state, name, block.text, self._keep(block.document))
        if packed.text and (packed.rest or any(block.shown != "whole" for block in packed.blocks)):
            for document in documents:
                if document.chosen and state.keep.can_recall:
                    self._keep(document)
            listing = state.keep.always(packer.listing(packed.rest), None)
            add_after(state, self._list_name, packed.closing, listing)

        def names(shown: str) -> list[str]:
            return [block.document.name for block in packed.blocks if block.shown == shown]

        report = FilesReport(
            whole=names("whole"),
            excerpted=names("excerpted"),
            outlined=names("outlined"),
            others=len(packed.rest),
        )
        earlier = [each for each in self._handles if each.chosen and each not in documents]
        findings = [finding for each in earlier for finding in each.findings]
        return Attached(report, counts_of([*findings, *_findings_in(packed.blocks)]))

    def _room(self, policy: Policy, count: Callable[[str], int]) -> int | None:
        state = self._state
        if policy.budget is None:
            return self._gathered.budget
        # A history that goes on must keep the margin at which the next request would cut it.
        room = room_in(state, policy) or 0
        if state.scratch:
            room = policy.budget - math.ceil(state.size / MARGIN)
        messages = enumerate([state.preamble, *state.messages], -1)
        taken = sum(message.token_counts(max(n, 0), count).after for n, message in messages)
        return max(min(room, policy.budget + state.preamble.size - taken) - _FRAMING, 0)

    def _quoted(self) -> list[tuple[str, str]]:
        views = (message.view for message in self._state.messages)
        return [quote for view in views if view.after for quote in view.quoted]

    def _keep(self, document: Document) -> str:
        """With its path, so that it is withheld if the file becomes private."""
        reading = Part(Kind.CALL, jsontext.dumps({"path": document.path}), tool="read")
        return self._state.keep.always(document.text, reading)


def _findings_in(blocks: Sequence[Block]) -> list[Finding]:
    return [f for block in blocks for f in block.document.findings if f.placeholder in block.text]
