"""One request and its reply, as the engine sees them. Everything here may block."""

from dataclasses import asdict, replace

from ctxsieve.errors import InputError
from ctxsieve.providers import DEFAULT, map_calls, refusals
from ctxsieve.providers.provider import Route
from ctxsieve.providers.wire import Headers, Json
from ctxsieve.proxy.bodies import decode_body, parse_body
from ctxsieve.proxy.chains import Chain, Chains
from ctxsieve.proxy.engine import Engine
from ctxsieve.proxy.failures import reason
from ctxsieve.proxy.headers import redacted_headers, redacted_target, without_checkouts
from ctxsieve.proxy.metrics import ProxyMetrics
from ctxsieve.proxy.sessions import offers_recall, session_name
from ctxsieve.text import jsontext
from ctxsieve.transcript import Part
from ctxsieve_protocol.context import BUNDLE, BundleParams, BundleResult, History
from ctxsieve_protocol.ledger import RECORD_USAGE, Usage, UsageParams


class Exchange:
    def __init__(self, engine: Engine, chains: Chains, metrics: ProxyMetrics, route: Route) -> None:
        self._engine, self._chains, self._metrics = engine, chains, metrics
        self.route, self._provider = route, route.provider or DEFAULT
        self.headers: Headers = []  # these three are ready to send once `prepare` returns
        self.target = ""
        self.body = b""
        self.streamed = False
        self._session: str | None = None
        self._sequence = 0
        self._chain: Chain | None = None
        self._conversation: str | None = None
        self._restored: dict[Part, str] = {}

    def prepare(self, headers: Headers, target: str, data: bytes) -> None:
        named = {name.lower(): value for name, value in headers}
        route, provider, redactor = self.route, self._provider, self._engine.redactor()
        self.headers = redacted_headers(headers, lambda text: redactor.text(text).text)
        self.target = redacted_target(target, lambda text: redactor.text(text).text)
        if not data and not route.generates:
            return
        data = decode_body(data, named.get("content-encoding", ""))
        body = without_checkouts(parse_body(data))
        self.streamed = route.streams or body.get("stream") is True
        if route.provider is None or not (body or route.generates):
            self.body = jsontext.dump_bytes(redactor.json(body)[0])
            return
        if refusals.SIGN.encode() in data:
            body = refusals.as_the_model_wrote(provider.format, body)
        if route.model:  # the engine looks for it in the body
            body = body | {"model": route.model}
        name = session_name(named, body, provider.items(body), self._engine.fingerprint)
        if route.generates:
            body = self._bundle_chain(name, body, len(data))
        else:
            body = self._engine.preview(self._params(name, body))
        if route.model:
            body = {key: value for key, value in body.items() if key != "model"}
        if provider.with_clearing and self._engine.workspace.settings().proxy.server_side_clearing:
            self.headers, body = provider.with_clearing(self.headers, body)
        self.body = jsontext.dump_bytes(body)

    def restore(self, call: Part) -> Part:
        """The call as the agent is to run it."""
        if call not in self._restored:  # a stream may show each call twice
            restored = self._engine.restore(self._session, call)
            self._restored[call] = restored.call.text
            if restored.refusal is not None:
                self._restored[call] = refusals.stand_in(self._provider, call, restored.refusal)
                self._metrics.add_stopped_call(call.tool, restored.refusal)
        return call.with_text(self._restored[call])

    def restore_whole(self, data: bytes) -> tuple[bytes, Json]:
        """A reply that is not streamed: for the agent, and as it came."""
        try:
            reply = parse_body(data)
        except InputError:
            return data, {}
        restored = self._runnable(reply)
        self.remember(reply)
        return data if restored == reply else jsontext.dump_bytes(restored), reply

    def remember(self, reply: Json) -> None:
        """Before the agent learns that the reply has ended, as it may go on from it at once."""
        if self._chain and reply.get("id"):
            output = self._runnable(reply).get(self._provider.reply_field) or []
            name = str(self._conversation or reply["id"])
            self._chains.remember(name, replace(self._chain, items=self._chain.items + output))

    def finish(self, reply: Json | None) -> None:
        """`reply` is None when the provider turned the request down, which costs nothing."""
        if self._session is None or not (reply is None or reply.get("usage")):
            return
        try:
            usage = Usage(**asdict(self._provider.usage(reply["usage"]))) if reply else Usage()
            params = UsageParams(session=self._session, sequence=self._sequence, usage=usage)
            self._metrics.add_alerts(self._engine.call(RECORD_USAGE, params).alerts)
        except Exception as error:  # the reply is paid for, so the agent gets it anyway
            self._metrics.tell(f"a request's usage was not recorded: {reason(error)}")

    def _runnable(self, reply: Json) -> Json:
        has_items = reply.get(self._provider.reply_field)
        return map_calls(self._provider.format, reply, self.restore) if has_items else reply

    def _bundle(self, session: str, body: Json, history: History | None = None) -> BundleResult:
        result = self._engine.call(BUNDLE, self._params(session, body, history))
        self._session, self._sequence = session, result.report.sequence
        self._metrics.add_request(session, result.report)
        return result

    def _bundle_chain(self, session: str, body: Json, size: int) -> Json:
        provider, field = self._provider, self._provider.messages_field
        link, new = provider.continuation(body), provider.items(body)
        if link is None or not isinstance(new, list):
            return self._bundle(session, body).request
        known = self._chains.get(str(link.previous))
        chain = known or Chain(session, [], complete=not link.previous)
        self._conversation = link.conversation
        self._chain = replace(chain, items=chain.items + new, size=chain.size + size)
        if not link.previous:
            return self._bundle(session, body).request
        whole = refusals.as_the_model_wrote(provider.format, body | {field: self._chain.items})
        result = self._bundle(chain.session, whole, "frozen")
        if result.report.rewritten and chain.complete and link.unlink:
            # Something has become private, and the provider's copy of the history still holds it.
            return link.unlink(result.request)
        return result.request | {field: result.request[field][-len(new) :] if new else []}

    def _params(self, session: str, body: Json, history: History | None = None) -> BundleParams:
        format, recall = self._provider.format, offers_recall(body)
        return BundleParams(
            session=session, format=format, request=body, recall=recall, history=history
        )
