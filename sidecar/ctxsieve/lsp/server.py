"""The language server: one `Service` for the client's workspace, behind every wire method."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any

from lsprotocol import converters, types
from pydantic import ValidationError
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from ctxsieve import __version__
from ctxsieve.errors import InputError
from ctxsieve.lsp.dispatch import Dispatcher
from ctxsieve.lsp.errors import describe, invalid_params
from ctxsieve.lsp.work import Order, Work
from ctxsieve.service import Service
from ctxsieve.session import retention
from ctxsieve_protocol import Method, methods
from ctxsieve_protocol.context import ALERT
from ctxsieve_protocol.privacy import REGISTER, UNREGISTER

# A new rule holds for every later request, and a removed one still for every earlier request.
_ORDERS = {REGISTER.name: Order.GATE, UNREGISTER.name: Order.BARRIER}


class Server(LanguageServer):
    protocol: Dispatcher
    service: Service  # from `initialize` on
    loop: asyncio.AbstractEventLoop

    def __init__(self) -> None:
        # The plain converter leaves dicts alone, where pygls's own makes named tuples of them.
        super().__init__(
            "ctxsieve",
            __version__,
            protocol_cls=Dispatcher,
            converter_factory=converters.get_converter,
        )
        self.work = Work()
        self.after_call: list[Callable[[Method[Any, Any]], None]] = []
        for method in methods().values():
            self.feature(method.name)(self._handler(method))

    def open_workspace(self, params: types.InitializeParams) -> None:
        roots = (
            _paths(folder.uri for folder in params.workspace_folders or ())
            or _paths([params.root_uri or ""])
            or [Path(path) for path in [params.root_path] if path]
        )
        if roots and not any(root.is_dir() for root in roots):
            raise InputError("the workspace folder does not exist")
        self.service = Service(roots)
        retention.collect_daily(self.service)
        self.service.alert_listeners.append(
            lambda alert: self.protocol.notify(ALERT.name, alert.model_dump())
        )

    def change_folders(self, change: types.WorkspaceFoldersChangeEvent) -> None:
        """The service stays, and with it the values behind the placeholders that it has sent."""
        removed = _paths(folder.uri for folder in change.removed)
        kept = [root for root in self.service.workspace.roots if root not in removed]
        added = _paths(folder.uri for folder in change.added)
        self.service.workspace.roots = (
            tuple(dict.fromkeys(kept + added)) or self.service.workspace.roots
        )

    def report_server_error(self, error: Exception, source: Any) -> None:
        describe(error)

    def _handler(self, method: Method[Any, Any]) -> Callable[[Any], Awaitable[Any]]:
        async def handle(raw: dict[str, Any]) -> Any:
            try:
                params = method.params.model_validate(raw, by_name=False)
            except ValidationError as error:
                raise invalid_params(method.params, error) from None
            result = await self.work.run(
                lambda: self.service.call(method, params),
                lane=_lane(method, params),
                order=_ORDERS.get(method.name, Order.FREE),
            )
            for listener in self.after_call:
                self.loop.call_soon(listener, method)
            return result

        return handle


def _lane(method: Method[Any, Any], params: Any) -> tuple[str, ...] | None:
    if session := getattr(params, "session", None):
        return "session", session
    return ("memory",) if method.name.startswith("ctxsieve/memory/") else None


def _paths(uris: Iterable[str]) -> list[Path]:
    """Folders that are not on disk, such as an editor's virtual ones, are left out."""
    return [Path(path) for uri in uris if uri and (path := to_fs_path(uri))]
