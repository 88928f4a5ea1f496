"""Leaves a session's unused tools out of its requests, before the pipeline reads them.

Tools stand at the very start of the cached prefix, and signed reasoning is bound to them. So the
choice is made once, stored with the session, and handed on to its forks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile

from ctxsieve import providers
from ctxsieve.agents.prompts import LOSE_TOOL_SEARCH
from ctxsieve.agents.registry import agent_of_session
from ctxsieve.prompt.record import (
    Choice,
    PromptRecord,
    PromptRecords,
    calls_in,
    names_used,
    opening_of,
)
from ctxsieve.prompt.unused import choose
from ctxsieve.providers import tools
from ctxsieve.providers.models import Binding
from ctxsieve.providers.tools import Deferral, Tool
from ctxsieve.providers.wire import Json
from ctxsieve.session import alerts
from ctxsieve.session.state import SessionState
from ctxsieve.text import jsontext
from ctxsieve.text.size import tokens_by_length
from ctxsieve.transcript import Kind, Message, Role
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.context import BundleParams

_LEAST_DEFERRED = 300  # tokens; the provider's search tool takes some room itself


@dataclass(frozen=True, slots=True)
class Trimmed:
    params: BundleParams  # with the request as it is to be bundled
    record: PromptRecord
    is_new: bool
    original: Json
    left_out: dict[str, tuple[int, int]]

    @property
    def saved(self) -> int:
        return sum(whole - sent for whole, sent in self.left_out.values())


@dataclass
class Trimmer:
    workspace: Workspace
    records: PromptRecords
    count: Callable[[str], int]

    def trim(self, state: SessionState, params: BundleParams) -> Trimmed:
        stored = self.records.get(self.records.sessions.keys.session(params.session))
        record = stored or PromptRecord(choice=self._choice(state, params))
        request, left_out = self._apply(record, params)
        trimmed = params.model_copy(update={"request": request}) if left_out else params
        return Trimmed(trimmed, record, not stored, params.request, left_out)

    def note(self, state: SessionState, trimmed: Trimmed, sent: int) -> None:
        """After a request's commit. Most requests bring no news, and write nothing."""
        if state.scratch:
            return
        old, messages = trimmed.record, state.messages
        used = names_used(calls_in(messages[0 if trimmed.is_new else sent :]))
        origin = old.origin
        if not origin[1]:
            origin = self._origin([message.original or message.whole for message in messages])
        offered = old.offered
        if state.preamble.chain_hash != old.preamble:
            offered = {tool.name for tool in _loaded(trimmed.original)}
        has_tools = offered or not old.offered  # a call for a title has none
        news = {
            "offered": old.offered | offered,
            "used": old.used.union(used, (call.tool for call in state.calls.values())),
            "left_out": trimmed.left_out if has_tools else old.left_out,
            "preamble": state.preamble.chain_hash if has_tools else old.preamble,
            "opening": opening_of(messages) if has_tools else old.opening,
            "origin": origin,
        }
        if trimmed.is_new or any(getattr(old, name) != value for name, value in news.items()):
            keys = self.records.sessions.keys.session(trimmed.params.session)
            self.records.put(keys, old.model_copy(update=news))

    def leaves_out(self, session: str) -> bool:
        record = self.records.get(self.records.sessions.keys.session(session))
        return bool(record and record.left_out)

    def take_back(self, state: SessionState, session: str) -> list[Alert]:
        """The provider has rejected the newest request. The caller commits the state."""
        keys = self.records.sessions.keys.session(session)
        record = self.records.get(keys)
        if record is None or not record.left_out:
            return []
        self.records.put(keys, record.model_copy(update={"choice": Choice(), "left_out": {}}))
        message = (
            "The provider rejected a request whose unused tools ctxsieve had left out, so this "
            'session goes on with all its tools. If that recurs, set prompt.unused_tools = "keep".'
        )
        return alerts.once(state.summary, [Alert(code="tools-rejected", message=message)])

    def _choice(self, state: SessionState, params: BundleParams) -> Choice:
        settings = self.workspace.settings().prompt
        if state.summary.preamble:  # it began under an earlier release
            return Choice()
        request = providers.parse_request(params.format, params.request)
        state.parsed, messages = {params.format: request}, request.messages  # not parsed twice
        if any(part.signed for message in messages for part in message.parts):
            return self._inherited(messages)
        if settings.unused_tools == "keep" or state.scratch:
            return Choice()
        called = set(names_used(call for message in messages for call in message.of(Kind.CALL)))
        return choose(settings, [record for *_, record in self.records.all()], called)

    def _inherited(self, messages: Sequence[Message]) -> Choice:
        """That of the session which this history came from, whose tools its reasoning has seen."""
        opening, reply = self._origin(messages)
        alike = self.records.opening_with(opening)
        alike.sort(key=lambda record: (record.origin[1] != reply, record.origin[1] != ""))
        return alike[0].choice if alike else Choice()

    def _origin(self, messages: Sequence[Message]) -> tuple[str, str]:
        opening = list(takewhile(lambda message: message.role is not Role.ASSISTANT, messages))
        reply = messages[len(opening) : len(opening) + 1]

        def fingerprint(some: Sequence[Message]) -> str:
            parts = chain.from_iterable(message.parts for message in some)
            return self.records.store.fingerprint(*(part.call_id + part.text for part in parts))

        return fingerprint(opening), fingerprint(reply) if reply else ""

    def _apply(
        self, record: PromptRecord, params: BundleParams
    ) -> tuple[Json, dict[str, tuple[int, int]]]:
        request, choice = params.request, record.choice
        if choice.method == "keep":
            return request, {}
        deferral, loaded = _deferral(params), _loaded(request)
        names = (choice.deferrable if deferral else choice.droppable) - tools.forced(request)
        names -= {tool.name for tool in loaded if not tool.is_function}
        unused = [tool for tool in loaded if tool.name in names]
        if deferral:
            size = sum(tokens_by_length(jsontext.dumps(tool.entry)) for tool in unused)
            if size < _LEAST_DEFERRED:
                return request, {}
            request = tools.with_deferred(request, names, deferral)
        elif 0 < len(unused) < len(loaded):  # providers refuse an empty list of tools
            request = tools.without(request, names)
        else:
            return request, {}
        known = record.left_out
        return request, {t.name: known.get(t.name) or self._sizes(t, deferral) for t in unused}

    def _sizes(self, tool: Tool, deferral: Deferral | None) -> tuple[int, int]:
        visible = deferral.visible if deferral and not tool.namespace else ()
        shown = {key: tool.entry[key] for key in visible if key in tool.entry}
        whole = {key: value for key, value in tool.entry.items() if key != "cache_control"}
        return self.count(jsontext.dumps(whole)), self.count(jsontext.dumps(shown)) if shown else 0


def _loaded(request: Json) -> list[Tool]:
    return [tool for tool in tools.declared(request) if not tool.deferred]


def _deferral(params: BundleParams) -> Deferral | None:
    provider, request = providers.PROVIDERS[params.format], params.request
    if provider.deferral is None or not provider.deferral.available(request):
        return None
    if (
        agent_of_session(params.session) in LOSE_TOOL_SEARCH
    ):  # the model must tolerate that gap in a reply
        rules = provider.model_rules(str(request.get("model")), request)
        if rules is None or rules.binding is not Binding.TOOL_ROUND:
            return None
    return provider.deferral
