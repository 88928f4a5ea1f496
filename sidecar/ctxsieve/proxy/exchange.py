"""One request and its reply, as the engine sees them. Everything here may block."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

from ctxsieve.actions.in_text.style import Style
from ctxsieve.agents.registry import agent_session, parent_session
from ctxsieve.cancel import idle
from ctxsieve.errors import InputError, StoreError
from ctxsieve.privacy.redact import Redactor
from ctxsieve.privacy.replies import Restored
from ctxsieve.privacy.reply_text import TextRules
from ctxsieve.providers import DEFAULT, map_calls, parse_request, refusals
from ctxsieve.providers.provider import Route
from ctxsieve.providers.tools import DEFERRAL_WORDS
from ctxsieve.providers.wire import Headers, Json
from ctxsieve.proxy.bodies import decode_body, parse_body
from ctxsieve.proxy.chains import Chain, Chains
from ctxsieve.proxy.clearing import ServerClearing
from ctxsieve.proxy.engine import Engine
from ctxsieve.proxy.envelope import addressing, opened
from ctxsieve.proxy.failures import reason
from ctxsieve.proxy.headers import redacted_headers, redacted_target, without_checkouts
from ctxsieve.proxy.metrics import ProxyMetrics
from ctxsieve.proxy.plain import check_inspectable, redacted_around_images
from ctxsieve.proxy.projects import Projects
from ctxsieve.proxy.recall import offers_recall, with_command
from ctxsieve.proxy.sessions import is_family, session_name
from ctxsieve.proxy.texts import ReplyTexts, style_and_lead
from ctxsieve.session.conversations import Opening
from ctxsieve.session.side_calls import FROM_THE_NOTE
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Message, Part
from ctxsieve_protocol.context import BUNDLE, BundleParams, BundleResult, History
from ctxsieve_protocol.ledger import RECORD_USAGE, UsageParams

_FIRST_MESSAGES = 12


class Fallback(NamedTuple):
    """A rejected request, without the change that may be at fault."""

    headers: Headers
    body: bytes
    adopt: Callable[[], None]  # once the provider has taken it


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
        self.changed_history = False
        self._bundled: BundleParams | None = None
        self._from_the_note = False
        self._uncleared: Headers | None = None  # the headers as they were, if we ask for clearing
        self._session: str | None = None
        self._parent: str | None = None
        self._request: Json = {}
        self._enveloped: Callable[[Json], Json] = dict
        self._sequence = 0
        self._opening: Opening | None = None
        self._chain: Chain | None = None
        self._conversation: str | None = None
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
        self._parent, self._request = parent_session(named), body
        style, lead = Style.TOOLS, ""
        # The side requests of an agent that has tools, such as a summary, make no calls.
        if not (body.get("tools") or agent_session(named)):
            style, lead = style_and_lead(provider.format, body)
        heard = (lambda text: self._hear(Part(Kind.TEXT, text))) if self._opening else None
        rules = TextRules(style, redactor.finder.aliases, self._judged)
        self.texts = ReplyTexts(rules, lead, heard)
        if route.generates:
            body = self._bundle_chain(name, body, len(data))
        else:
            body = self._engine.preview(self._params(name, self._with_clearing(name, body)))
        self.body = self._encoded(body)

    def fallback(self, error: bytes) -> Fallback | None:
        params, clearing = self._bundled, self._provider.clearing
        if params is None:
            return None
        if clearing and self._uncleared is not None and clearing.blamed(error):
            body = jsontext.dump_bytes(clearing.remove(parse_body(self.body)))
            return Fallback(self._uncleared, body, partial(self._clearing.refused, params.session))
        # Where the provider keeps the history, it was bundled frozen.
        request = None if params.history else self._engine.without_rewrite(params)
        adopt = self._bundle_again
        if not params.history and (request is None or DEFERRAL_WORDS.search(error)):
            whole = self._engine.with_all_tools(params)
            request, adopt = (whole, self._keep_all_tools) if whole else (request, adopt)
        if request is None:
            return None
        body = self._encoded(self._unless_pointing(params.session, request))
        return Fallback(self.headers, body, partial(adopt, params))

    def restore(self, call: Part) -> Part:
        """The call as the agent is to run it."""
        restored, refusal = self._judged(call)
        if refusal is None:
            return call.with_text(restored.text)
        return call.with_text(refusals.stand_in(self._provider, restored, refusal))

    def _judged(self, call: Part) -> tuple[Part, str | None]:
        if call not in self._restored:  # a stream may show each call twice
            restored = self._restored[call] = self._engine.restore(self._session, call)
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
        if self._chain and reply.get("id"):
            output = self._runnable(reply).get(self._provider.reply_field) or []
            output = self._provider.as_items(output)
            name = str(self._conversation or reply["id"])
            self._chains.remember(name, replace(self._chain, items=self._chain.items + output))

    def finish(self, reply: Json | None, *, rejected: bool = False) -> None:
        """`reply` is None when the provider turned the request down, which costs nothing."""
        if self._session is None or not (reply is None or reply.get(self._provider.usage_field)):
            return
        try:
            request = {"session": self._session, "sequence": self._sequence, "rejected": rejected}
            params = UsageParams.model_validate(request | self._charges(reply))
            self._metrics.add_alerts(self._engine.call(RECORD_USAGE, params).alerts)
        except Exception as error:  # the reply is paid for, so the agent gets it anyway
            self._metrics.tell(f"a request's usage was not recorded: {reason(error)}")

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

    def _charges(self, reply: Json | None) -> Json:
        provider = self._provider
        if reply is None:
            return {"usage": {}}
        if provider.charges is None:
            return {"usage": asdict(provider.usage(reply[provider.usage_field]))}
        usage, tier, further, model = provider.charges(self._request, reply)
        iterations = [{"model": name, "usage": asdict(each)} for name, each in further]
        return {"usage": asdict(usage), "tier": tier, "model": model, "iterations": iterations}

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

    def _with_clearing(self, session: str, body: Json) -> Json:
        clearing, headers = self._provider.clearing, self.headers
        self.headers, cleared = self._clearing.added(session, self._provider, headers, body)
        if clearing and clearing.asked(cleared) and not clearing.asked(body):
            self._uncleared = headers
        return cleared

    def _unless_pointing(self, session: str, request: Json) -> Json:
        clearing = self._provider.clearing
        if clearing and self._uncleared is not None and self._clearing.must_wait(session, request):
            return clearing.remove(request)
        return request

    def _bundle(self, session: str, body: Json, history: History | None = None) -> BundleResult:
        self._bundled = self._params(session, self._with_clearing(session, body), history)
        result = self._recorded(self._bundled)
        result.request = self._unless_pointing(session, result.request)
        return result

    def _bundle_again(self, params: BundleParams) -> None:
        """Puts in the ledger what has gone out in place of the rejected request."""
        if self._from_the_note:
            self._metrics.tell("the provider rejected a shortened status call, which was resent.")
        self.finish(None, rejected=not self._from_the_note)
        self._recorded(params.model_copy(update={"history": "frozen"}))

    def _keep_all_tools(self, params: BundleParams) -> None:
        self._metrics.add_alerts(self._engine.keep_all_tools(params.session))
        self.finish(None)
        self._recorded(params)

    def _recorded(self, params: BundleParams) -> BundleResult:
        result = self._engine.call(BUNDLE, params)
        report = result.report
        self._session, self._sequence = params.session, report.sequence
        self._from_the_note = any(cut.reason == FROM_THE_NOTE for cut in report.cuts)
        self.changed_history = bool(report.cuts or report.findings) and not self._from_the_note
        self._metrics.add_request(params.session, report)
        return result

    def _bundle_chain(self, session: str, body: Json, size: int) -> Json:
        provider, field = self._provider, self._provider.messages_field
        link, new = provider.continuation(body), provider.items(body)
        if link is None or not isinstance(new, list):
            return self._bundle(session, body).request
        known = self._chains.get(str(link.previous))
        kept = {key: body[key] for key in link.kept_fields if key in body}
        chain = known or Chain(self._engine, session, [], complete=not link.previous, kept=kept)
        self._conversation = link.conversation
        self._chain = replace(chain, items=chain.items + new, size=chain.size + size)
        if not link.previous:
            return self._bundle(session, body).request
        whole = refusals.as_the_model_wrote(
            provider.format, chain.kept | body | {field: self._chain.items}
        )
        result = self._bundle(chain.session, whole, "frozen")
        if result.report.rewritten and chain.complete and link.unlink:
            # Something has become private, and the provider's copy of the history still holds it.
            return link.unlink(result.request)
        request = {
            key: value
            for key, value in result.request.items()
            if key in body or key not in chain.kept
        }
        return request | {field: result.request[field][-len(new) :] if new else []}

    def _params(self, session: str, body: Json, history: History | None = None) -> BundleParams:
        format, recall = self._provider.format, offers_recall(body)
        if not recall and self._projects.own.recalls_by_command:
            told = with_command(format, body, self._engine.workspace.settings().tools)
            body, recall = told or body, told is not None
        return BundleParams(
            session=session,
            format=format,
            request=body,
            recall=recall,
            history=history,
            parent=self._parent,
        )
