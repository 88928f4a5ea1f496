"""A conversation's request: its bundle, its ledger entry, and what to resend if it is rejected."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

from ctxsieve.providers import refusals
from ctxsieve.providers.provider import Provider
from ctxsieve.providers.tools import DEFERRAL_WORDS
from ctxsieve.providers.wire import Headers, Json
from ctxsieve.proxy.bodies import parse_body
from ctxsieve.proxy.chains import Chain, Chains
from ctxsieve.proxy.clearing import ServerClearing
from ctxsieve.proxy.engine import Engine
from ctxsieve.proxy.failures import reason
from ctxsieve.proxy.metrics import ProxyMetrics
from ctxsieve.proxy.recall import offers_recall, with_command
from ctxsieve.session.side_calls import FROM_THE_NOTE
from ctxsieve.text import jsontext
from ctxsieve_protocol.context import BUNDLE, BundleParams, BundleResult, History
from ctxsieve_protocol.ledger import RECORD_USAGE, UsageParams


class Fallback(NamedTuple):
    """A rejected request, without the change that may be at fault."""

    headers: Headers
    body: bytes
    adopt: Callable[[], None]  # once the provider has taken it


class Bundling:
    def __init__(
        self,
        engine: Engine,
        provider: Provider,
        chains: Chains,
        clearing: ServerClearing,
        metrics: ProxyMetrics,
        *,
        headers: Headers,
        request: Json,
        parent: str | None,
        recalls_by_command: bool,
    ) -> None:
        self._engine, self._provider, self._metrics = engine, provider, metrics
        self._chains, self._clearing = chains, clearing
        self._request, self._parent = request, parent
        self._recalls_by_command = recalls_by_command
        self.headers = headers  # asking for server-side clearing adds one
        self.session: str | None = None  # once the request is in the ledger
        self.changed_history = False
        self._sequence = 0
        self._bundled: BundleParams | None = None
        self._from_the_note = False
        self._uncleared: Headers | None = None  # the headers as they were, if we ask for clearing
        self._chain: Chain | None = None
        self._conversation: str | None = None

    def bundle(self, session: str, body: Json, size: int) -> Json:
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

    def preview(self, session: str, body: Json) -> Json:
        """For a request that only counts tokens."""
        return self._engine.preview(self._params(session, self._with_clearing(session, body)))

    def fallback(
        self, error: bytes, sent: bytes, encode: Callable[[Json], bytes]
    ) -> Fallback | None:
        params, clearing = self._bundled, self._provider.clearing
        if params is None:
            return None
        if clearing and self._uncleared is not None and clearing.blamed(error):
            body = jsontext.dump_bytes(clearing.remove(parse_body(sent)))
            return Fallback(self._uncleared, body, partial(self._clearing.refused, params.session))
        # Where the provider keeps the history, it was bundled frozen.
        request = None if params.history else self._engine.without_rewrite(params)
        adopt = self._bundle_again
        if not params.history and (request is None or DEFERRAL_WORDS.search(error)):
            whole = self._engine.with_all_tools(params)
            request, adopt = (whole, self._keep_all_tools) if whole else (request, adopt)
        if request is None:
            return None
        body = encode(self._unless_pointing(params.session, request))
        return Fallback(self.headers, body, partial(adopt, params))

    def remember(self, id: str, output: Callable[[], Any]) -> None:
        if self._chain:
            items = self._chain.items + self._provider.as_items(output())
            self._chains.remember(self._conversation or id, replace(self._chain, items=items))

    def finish(self, reply: Json | None, *, rejected: bool = False) -> None:
        """`reply` is None when the provider turned the request down, which costs nothing."""
        if self.session is None or not (reply is None or reply.get(self._provider.usage_field)):
            return
        try:
            request = {"session": self.session, "sequence": self._sequence, "rejected": rejected}
            params = UsageParams.model_validate(request | self._charges(reply))
            self._metrics.add_alerts(self._engine.call(RECORD_USAGE, params).alerts)
        except Exception as error:  # the reply is paid for, so the agent gets it anyway
            self._metrics.tell(f"a request's usage was not recorded: {reason(error)}")

    def _charges(self, reply: Json | None) -> Json:
        provider = self._provider
        if reply is None:
            return {"usage": {}}
        if provider.charges is None:
            return {"usage": asdict(provider.usage(reply[provider.usage_field]))}
        usage, tier, further, model = provider.charges(self._request, reply)
        iterations = [{"model": name, "usage": asdict(each)} for name, each in further]
        return {"usage": asdict(usage), "tier": tier, "model": model, "iterations": iterations}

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
        self.session, self._sequence = params.session, report.sequence
        self._from_the_note = any(cut.reason == FROM_THE_NOTE for cut in report.cuts)
        self.changed_history = bool(report.cuts or report.findings) and not self._from_the_note
        self._metrics.add_request(params.session, report)
        return result

    def _params(self, session: str, body: Json, history: History | None = None) -> BundleParams:
        format, recall = self._provider.format, offers_recall(body)
        if not recall and self._recalls_by_command:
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
