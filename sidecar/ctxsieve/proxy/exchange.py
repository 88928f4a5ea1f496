"""One request and its reply, as the service sees them. Everything here may block."""

from dataclasses import asdict, replace

from ctxsieve.agents.logs.fields import anthropic_usage, openai_usage
from ctxsieve.errors import InputError
from ctxsieve.providers.replies import map_calls
from ctxsieve.providers.wire import Json
from ctxsieve.proxy import refusals
from ctxsieve.proxy.bodies import decode_body, parse_body
from ctxsieve.proxy.chains import Chain, Chains, continued, conversation_id, input_items
from ctxsieve.proxy.clearing import with_clearing
from ctxsieve.proxy.failures import reason
from ctxsieve.proxy.headers import Headers, redacted_headers, redacted_target, without_checkouts
from ctxsieve.proxy.metrics import ProxyMetrics
from ctxsieve.proxy.routes import Route
from ctxsieve.proxy.sessions import offers_recall, session_name
from ctxsieve.service import Service
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Part
from ctxsieve_protocol.base import Format
from ctxsieve_protocol.context import BUNDLE, BundleParams, History
from ctxsieve_protocol.ledger import RECORD_USAGE, Usage, UsageParams


class Exchange:
    def __init__(
        self, service: Service, chains: Chains, metrics: ProxyMetrics, route: Route
    ) -> None:
        self._service, self._chains, self._metrics = service, chains, metrics
        self.route = route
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
        redactor = self._service.guard.snapshot()
        self.headers = redacted_headers(headers, lambda text: redactor.text(text).text)
        self.target = redacted_target(target, lambda text: redactor.text(text).text)
        if not data and not self.route.generates:
            return
        data = decode_body(data, named.get("content-encoding", ""))
        body, format = without_checkouts(parse_body(data)), self.route.format
        self.streamed = body.get("stream") is True
        if format is None or not (body or self.route.generates):
            self.body = jsontext.dump_bytes(redactor.json(body)[0])
            return
        if refusals.SIGN.encode() in data:
            body = refusals.as_the_model_wrote(format, body)
        name = session_name(named, body, self._service.store.fingerprint)
        if not self.route.generates:
            body = self._service.pipeline.preview(_params(format, name, body))
        elif format == "openai-responses":
            body = self._bundle_chain(name, body, len(data))
        else:
            body = self._bundle(format, name, body)[0]
        if format == "anthropic" and self._service.workspace.settings().proxy.server_side_clearing:
            self.headers, body = with_clearing(self.headers, body)
        self.body = jsontext.dump_bytes(body)

    def restore(self, call: Json) -> Json:
        """One streamed call in its wire form, as the agent is to run it."""
        restored: Json
        if self.route.format == "openai-responses":
            (restored,) = self._runnable({"output": [call]})["output"]
        elif self.route.format == "openai-chat":
            message = {"role": "assistant", "tool_calls": [{"id": ""} | call]}
            reply = {"choices": [{"message": message}]}
            (restored,) = self._runnable(reply)["choices"][0]["message"]["tool_calls"]
        elif isinstance(call["input"], dict):
            (restored,) = self._runnable({"content": [call]})["content"]
        else:  # no JSON object, which a lenient client may still make something of
            part = Part(Kind.CALL, str(call["input"]), call["id"], call["name"])
            restored = call | {"input": self._runnable_call(part).text}
        return restored

    def restore_whole(self, data: bytes) -> tuple[bytes, Json]:
        """A reply that is not streamed: for the agent, and as it came."""
        try:
            reply = parse_body(data)
        except InputError:
            return data, {}
        has_items = any(reply.get(field) for field in ("content", "choices", "output"))
        restored = self._runnable(reply) if has_items else reply
        self.remember(reply)
        return data if restored == reply else jsontext.dump_bytes(restored), reply

    def remember(self, reply: Json) -> None:
        """Before the agent learns that the reply has ended, as it may go on from it at once."""
        if self._chain and reply.get("id"):
            output = self._runnable({"output": reply.get("output") or []})["output"]
            name = str(self._conversation or reply["id"])
            self._chains.remember(name, replace(self._chain, items=self._chain.items + output))

    def finish(self, reply: Json | None) -> None:
        """`reply` is None when the provider turned the request down, which costs nothing."""
        if self._session is None or not (reply is None or reply.get("usage")):
            return
        read = anthropic_usage if self.route.format == "anthropic" else openai_usage
        try:
            usage = Usage(**asdict(read(reply["usage"]))) if reply else Usage()
            params = UsageParams(session=self._session, sequence=self._sequence, usage=usage)
            self._metrics.add_alerts(self._service.call(RECORD_USAGE, params).alerts)
        except Exception as error:  # the reply is paid for, so the agent gets it anyway
            self._metrics.tell(f"a request's usage was not recorded: {reason(error)}")

    def _runnable(self, reply: Json) -> Json:
        return map_calls(str(self.route.format), reply, self._runnable_call)

    def _runnable_call(self, call: Part) -> Part:
        if call not in self._restored:  # a Responses stream shows each call twice
            restored = self._service.replies.restore(self._session, call)
            self._restored[call] = restored.call.text
            if restored.refusal is not None:
                self._restored[call] = refusals.stand_in(call, restored.refusal)
                self._metrics.add_stopped_call(call.tool, restored.refusal)
        return call.with_text(self._restored[call])

    def _bundle(
        self, format: Format, session: str, body: Json, history: History | None = None
    ) -> tuple[Json, bool]:
        result = self._service.call(BUNDLE, _params(format, session, body, history))
        self._session, self._sequence = session, result.report.sequence
        self._metrics.add_request(session, result.report)
        return result.request, result.report.rewritten

    def _bundle_chain(self, session: str, body: Json, size: int) -> Json:
        format: Format = "openai-responses"
        earlier, new = continued(body), input_items(body)
        chain = self._chains.get(str(earlier)) or Chain(session, [], complete=not earlier)
        self._conversation = conversation_id(body)
        if body.get("store") is not False or earlier:
            self._chain = replace(chain, items=chain.items + new, size=chain.size + size)
        if not earlier:
            return self._bundle(format, session, body)[0]
        whole = refusals.as_the_model_wrote(format, body | {"input": chain.items + new})
        request, rewritten = self._bundle(format, chain.session, whole, "frozen")
        if rewritten and chain.complete and not self._conversation:
            # Something has become private, and the provider's copy of the history still holds it.
            return {key: value for key, value in request.items() if key != "previous_response_id"}
        return request | {"input": request["input"][-len(new) :] if new else []}


def _params(
    format: Format, session: str, body: Json, history: History | None = None
) -> BundleParams:
    recall = offers_recall(body)
    return BundleParams(
        session=session, format=format, request=body, recall=recall, history=history
    )
