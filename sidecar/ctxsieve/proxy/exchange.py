"""One request and its reply, as the engine sees them. Everything here may block."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from ctxsieve.actions.in_text.style import Style
from ctxsieve.agents.registry import agent_session, parent_session
from ctxsieve.cancel import idle
from ctxsieve.errors import InputError, StoreError
from ctxsieve.privacy.redact import Redactor
from ctxsieve.privacy.replies import Restored
from ctxsieve.privacy.reply_text import TextRules
from ctxsieve.providers import DEFAULT, map_calls, parse_request, refusals
from ctxsieve.providers.provider import Route
from ctxsieve.providers.wire import Headers, Json
from ctxsieve.proxy.bodies import decode_body, parse_body
from ctxsieve.proxy.bundling import Bundling, Fallback
from ctxsieve.proxy.chains import Chains
from ctxsieve.proxy.clearing import ServerClearing
from ctxsieve.proxy.engine import Engine
from ctxsieve.proxy.envelope import addressing, opened
from ctxsieve.proxy.headers import redacted_headers, redacted_target, without_checkouts
from ctxsieve.proxy.metrics import ProxyMetrics
from ctxsieve.proxy.plain import check_inspectable, redacted_around_images
from ctxsieve.proxy.projects import Projects
from ctxsieve.proxy.sessions import is_family, session_name
from ctxsieve.proxy.texts import ReplyTexts, style_and_lead
from ctxsieve.session.conversations import Opening
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Message, Part

_FIRST_MESSAGES = 12


class Exchange:
    def __init__(
        self,
        projects: Projects,
        chains: Chains,
        clearing: ServerClearing,
        metrics: ProxyMetrics,
        route: Route,
    ) -> None:
        self._clearing = clearing
        self._projects, self._engine = projects, projects.own
        self._chains, self._metrics = chains, metrics
        self.route, self._provider = route, route.provider or DEFAULT
        self.headers: Headers = []  # these three are ready to send once `prepare` returns
        self.target = ""
        self.body = b""
        self.streamed = False
        self._enveloped: Callable[[Json], Json] = dict
        self._bundling: Bundling | None = None  # only a conversation has one
        self._opening: Opening | None = None
        self._restored: dict[Part, Restored] = {}
        self.texts: ReplyTexts | None = None

    def prepare(self, headers: Headers, target: str, data: bytes) -> None:
        named = {name.lower(): value for name, value in headers}
        route, provider, has_body = self.route, self._provider, data or self.route.generates
        if has_body:
            data = decode_body(data, named.get("content-encoding", ""))
        body = without_checkouts(parse_body(data)) if has_body else {}
        if route.packing:
            body = route.packing.unpack(body)
        envelope, body = opened(route, body)
        if route.provider and body:
            self._engine = self._engine_for(body)
        with idle():  # it may have to wait for a project's index
            redactor = self._engine.redactor()
        self.headers = redacted_headers(headers, lambda text: redactor.text(text).text)
        self.target = redacted_target(target, lambda text: redactor.text(text).text)
        if not has_body:
            return
        self.streamed = route.streams or body.get("stream") is True
        if route.provider is None or not (body or route.generates):
            self.body = jsontext.dump_bytes(self._without_conversation(body, redactor))
            return
        if refusals.SIGN.encode() in data:
            body = refusals.as_the_model_wrote(provider.format, body)
        self._enveloped = partial(envelope.around, redactor=redactor)
        name = session_name(named, body, provider.items(body), self._engine.fingerprint)
        if is_family(name, named):
            name = self._member_of(name, body)
        bundling = self._bundling = Bundling(
            self._engine,
            provider,
            self._chains,
            self._clearing,
            self._metrics,
            headers=self.headers,
            request=body,
            parent=parent_session(named),
            recalls_by_command=self._projects.own.recalls_by_command,
        )
        style, lead = Style.TOOLS, ""
        # The side requests of an agent that has tools, such as a summary, make no calls.
        if not (body.get("tools") or agent_session(named)):
            style, lead = style_and_lead(provider.format, body)
        heard = (lambda text: self._hear(Part(Kind.TEXT, text))) if self._opening else None
        rules = TextRules(style, redactor.finder.aliases, self._judged)
        self.texts = ReplyTexts(rules, lead, heard)
        if route.generates:
            body = bundling.bundle(name, body, len(data))
        else:
            body = bundling.preview(name, body)
        self.headers, self.body = bundling.headers, self._encoded(body)

    @property
    def changed_history(self) -> bool:
        return bool(self._bundling and self._bundling.changed_history)

    def fallback(self, error: bytes) -> Fallback | None:
        return self._bundling.fallback(error, self.body, self._encoded) if self._bundling else None

    def finish(self, reply: Json | None, *, rejected: bool = False) -> None:
        if self._bundling:
            self._bundling.finish(reply, rejected=rejected)

    def restore(self, call: Part) -> Part:
        """The call as the agent is to run it."""
        restored, refusal = self._judged(call)
        if refusal is None:
            return call.with_text(restored.text)
        return call.with_text(refusals.stand_in(self._provider, restored, refusal))

    def _judged(self, call: Part) -> tuple[Part, str | None]:
        if call not in self._restored:  # a stream may show each call twice
            session = self._bundling.session if self._bundling else None
            restored = self._restored[call] = self._engine.restore(session, call)
            self._hear(call)
            if restored.refusal is not None:
                self._metrics.add_stopped_call(call.tool, restored.refusal)
        return self._restored[call].call, self._restored[call].refusal

    def restore_whole(self, data: bytes) -> tuple[bytes, Json]:
        """A reply that is not streamed: for the agent, and as it came."""
        try:
            reply = parse_body(data)
        except InputError:
            return data, {}
        restored = self._runnable(reply)
        self.remember(reply)
        data = data if restored == reply else jsontext.dump_bytes(restored)
        return data, self._provider.unwrapped(reply)

    def remember(self, reply: Json) -> None:
        """Before the agent learns that the reply has ended, as it may go on from it at once."""
        if self._bundling and reply.get("id"):
            field = self._provider.reply_field
            self._bundling.remember(
                str(reply["id"]), lambda: self._runnable(reply).get(field) or []
            )

    @property
    def opens_unanswered(self) -> bool:
        return bool(self._opening and not self._opening.settled)

    def withdraw(self) -> None:
        """A request that is never forwarded costs nothing."""
        self.finish(None)
        self.end()

    def end(self) -> None:
        if self._opening:
            with suppress(StoreError):
                self._opening.ended()

    def _hear(self, part: Part) -> None:
        if self._opening:
            with suppress(StoreError):  # the reply is paid for, so the agent gets it anyway
                self._opening.heard(part)

    def _member_of(self, family: str, body: Json) -> str:
        provider, conversations = self._provider, self._engine.conversations
        link, items = provider.continuation(body), provider.items(body)
        if (link and link.previous) or not isinstance(items, list):
            return family  # its chain knows its session

        def messages(count: int = len(items)) -> Sequence[Message]:
            first = body | {provider.messages_field: items[:count], "tools": []}
            return parse_request(provider.format, first).messages

        if not self.route.generates:
            return conversations.find(family, messages())
        placed = conversations.place(family, messages(_FIRST_MESSAGES), messages)
        if isinstance(placed, str):
            return placed
        self._opening = placed
        return placed.session

    def _engine_for(self, body: Json) -> Engine:
        link = self._provider.continuation(body)
        chain = link and self._chains.get(str(link.previous))
        return chain.engine if chain else self._projects.engine_for(self._provider, body)

    def _runnable(self, reply: Json) -> Json:
        if not self._provider.unwrapped(reply).get(self._provider.reply_field):
            return reply
        whole = self.texts.whole if self.texts else str
        return map_calls(self._provider.format, reply, self.restore, whole)

    def _encoded(self, body: Json) -> bytes:
        body, packing = self._enveloped(body), self.route.packing
        return jsontext.dump_bytes(packing.pack(body) if packing else body)

    def _without_conversation(self, body: Json, redactor: Redactor) -> Json:
        if self.route.known:
            return redacted_around_images(body, redactor)[0] | addressing(self.route, body)
        check_inspectable(body)
        redacted, findings = redacted_around_images(body, redactor)
        self._metrics.add_plain_request(findings)
        return redacted
