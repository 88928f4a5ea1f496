"""One request and its reply, as the service sees them. Everything here may block."""

from dataclasses import asdict, replace

from ctxsieve.core import jsontext
from ctxsieve.core.errors import InputError
from ctxsieve.formats.logs.fields import anthropic_usage, openai_usage
from ctxsieve.proxy import refusals
from ctxsieve.proxy.bodies import decode_body, parse_body
from ctxsieve.proxy.calls import call_in, map_calls, with_arguments
from ctxsieve.proxy.chains import Chain, Chains, continued, conversation_id, input_items
from ctxsieve.proxy.clearing import with_clearing
from ctxsieve.proxy.failures import reason
from ctxsieve.proxy.headers import Headers, redacted_headers, redacted_query, without_checkouts
from ctxsieve.proxy.routes import Route
from ctxsieve.proxy.sessions import offers_recall, session_name
from ctxsieve.proxy.sse import Json
from ctxsieve.proxy.tally import Tally
from ctxsieve.service import Service
from ctxsieve.service.bundle import preview
from ctxsieve.service.replies import restore_call
from ctxsieve_protocol.base import Format
from ctxsieve_protocol.context import BUNDLE, BundleParams, History
from ctxsieve_protocol.ledger import RECORD_USAGE, Usage, UsageParams


class Exchange:
    def __init__(self, service: Service, chains: Chains, tally: Tally, route: Route) -> None:
        self._service, self._chains, self._tally = service, chains, tally
        self.route = route
        self.headers: Headers = []  # these three are ready to send once `prepare` returns
        self.query = ""
        self.body = b""
        self.streamed = False
        self._session: str | None = None
        self._sequence = 0
        self._chain: Chain | None = None
        self._conversation: str | None = None
        self._restored: dict[tuple[str, str], str] = {}

    def prepare(self, headers: Headers, query: str, data: bytes) -> None:
        named = {name.lower(): value for name, value in headers}
        redactor = self._service.guard.redactor()
        self.headers = redacted_headers(headers, lambda text: redactor.text(text).text)
        self.query = redacted_query(query, lambda text: redactor.text(text).text)
        if not data and not self.route.generates:
            return
        data = decode_body(data, named.get("content-encoding", ""))
        body, format = without_checkouts(parse_body(data)), self.route.format
        self.streamed = body.get("stream") is True
        if format is None:
            self.body = jsontext.dump_bytes(redactor.json(body)[0])
            return
        if refusals.SIGN.encode() in data:
            body = refusals.as_the_model_wrote(format, body)
        name = session_name(named, body, self._service.store.fingerprint)
        if not self.route.generates:
            body = preview(self._service, _params(format, name, body))
        elif format == "openai-responses":
            body = self._bundle_chain(name, body, len(data))
        else:
            body = self._bundle(format, name, body)[0]
        if format == "anthropic" and self._service.settings().proxy.server_side_clearing:
            self.headers, body = with_clearing(self.headers, body)
        self.body = jsontext.dump_bytes(body)

    def restore(self, item: Json) -> Json:
        """A complete call in its wire form, as the agent is to run it."""
        call = call_in(item)
        if call is None:
            return item
        key = call.call_id, call.text
        if key not in self._restored:  # a Responses stream shows each call twice
            restored = restore_call(self._service, self._session, call)
            if restored.refusal is None:
                self._restored[key] = restored.call.text
            else:
                self._restored[key] = refusals.stand_in(
                    call, restored.refusal, item.get("type", "")
                ).text
                self._tally.stopped_calls += 1
        text = self._restored[key]
        return item if text == call.text else with_arguments(item, text)

    def restore_whole(self, data: bytes) -> tuple[bytes, Json]:
        """A reply that is not streamed: for the agent, and as it came."""
        try:
            reply = parse_body(data)
        except InputError:
            return data, {}
        restored = map_calls(reply, self.restore)
        self.remember(reply)
        return data if restored == reply else jsontext.dump_bytes(restored), reply

    def remember(self, reply: Json) -> None:
        """Before the agent learns that the reply has ended, as it may go on from it at once."""
        if self._chain and reply.get("id"):
            items = self._chain.items + [self.restore(item) for item in reply.get("output") or []]
            name = str(self._conversation or reply["id"])
            self._chains.remember(name, replace(self._chain, items=items))

    def finish(self, reply: Json | None) -> None:
        """`reply` is None when the provider turned the request down, which costs nothing."""
        if self._session is None or not (reply is None or reply.get("usage")):
            return
        read = anthropic_usage if self.route.format == "anthropic" else openai_usage
        try:
            usage = Usage(**asdict(read(reply["usage"]))) if reply else Usage()
            params = UsageParams(session=self._session, sequence=self._sequence, usage=usage)
            self._tally.add_alerts(self._service.call(RECORD_USAGE, params).alerts)
        except Exception as error:  # the reply is paid for, so the agent gets it anyway
            self._tally.tell(f"a request's usage was not recorded: {reason(error)}")

    def _bundle(
        self, format: Format, session: str, body: Json, history: History | None = None
    ) -> tuple[Json, bool]:
        result = self._service.call(BUNDLE, _params(format, session, body, history))
        self._session, self._sequence = session, result.report.sequence
        self._tally.add_request(session, result.report)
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
