"""The sidecar: one `Service` for the client's workspace, behind every wire method."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from ctxsieve.lsp import handshake
from ctxsieve.lsp.dispatch import Dispatcher, Handler, Json
from ctxsieve.lsp.editor.commands import COMMANDS
from ctxsieve.lsp.errors import invalid_params
from ctxsieve.lsp.scheduler import Order, Scheduler
from ctxsieve.service import HostedProxy, Service
from ctxsieve_protocol import Method, method_named
from ctxsieve_protocol.context import ALERT
from ctxsieve_protocol.privacy import REGISTER, UNREGISTER

if TYPE_CHECKING:
    from ctxsieve.lsp.language import Language

# A new rule holds for every later request, and a removed one still for every earlier request.
_ORDERS = {REGISTER.name: Order.GATE, UNREGISTER.name: Order.BARRIER}


class Server:
    service: Service  # from `initialize` on

    def __init__(self, open_proxy: Callable[[], HostedProxy] | None = None) -> None:
        self.scheduler, self._open_proxy = Scheduler(), open_proxy
        self.protocol = Dispatcher(
            self._initialize, self._handler_of, lambda: self._loaded_language().protocol
        )
        self._language: Language | None = None

    def _initialize(self, params: Json) -> Json:
        roots, capabilities = handshake.roots_in(params), handshake.PLAIN_CAPABILITIES
        language = self._loaded_language() if params.get("capabilities") else None
        if language:
            capabilities = language.protocol.initialize(params)
        self.service = Service(roots)
        self.service.open_proxy = self._open_proxy
        if language:
            language.show_progress()
        self.service.collect_daily()
        notify = partial(self.protocol.notify, ALERT.name)
        self.service.alert_listeners.append(lambda alert: notify(alert.model_dump()))
        return handshake.answer(capabilities)

    def _loaded_language(self) -> "Language":
        if self._language is None:
            from ctxsieve.lsp.language import Language

            language = Language(self.protocol, self.scheduler, lambda: self.service, self._handler)
            language.protocol.initialize({"capabilities": {}})  # until a client declares some
            self._language = language
        return self._language

    def _handler_of(self, name: str) -> Handler | None:
        method = method_named(name)
        return self._handler(method) if method else None

    def _handler(self, method: Method[Any, Any]) -> Handler:
        async def handle(raw: Json) -> Any:
            try:
                params = method.params.model_validate(raw, by_name=False)
            except ValidationError as error:
                raise invalid_params(method.params, error) from None
            result = await self.scheduler.run(
                lambda: self.service.call(method, params),
                lane=_lane(method, params),
                order=_ORDERS.get(method.name, Order.FREE),
            )
            if self._language and method in COMMANDS:
                asyncio.get_running_loop().call_soon(self._language.refresh)
            return result

        return handle


def _lane(method: Method[Any, Any], params: Any) -> tuple[str, ...] | None:
    if session := getattr(params, "session", None):
        return "session", session
    return ("memory",) if method.name.startswith("ctxsieve/memory/") else None
