"""The language server: one `Service` for the client's workspace, behind every wire method."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsprotocol import converters, types
from pydantic import ValidationError
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from ctxsieve import __version__
from ctxsieve.errors import InputError
from ctxsieve.lsp.dispatch import Dispatcher
from ctxsieve.lsp.editor import routes
from ctxsieve.lsp.editor.commands import COMMANDS
from ctxsieve.lsp.errors import describe, invalid_params
from ctxsieve.lsp.progress import ProgressDisplay
from ctxsieve.lsp.scheduler import Order, Scheduler
from ctxsieve.service import HostedProxy, Service
from ctxsieve_protocol import Method, methods
from ctxsieve_protocol.context import ALERT
from ctxsieve_protocol.privacy import REGISTER, UNREGISTER

if TYPE_CHECKING:
    from ctxsieve.lsp.editor.features import Editor

# A new rule holds for every later request, and a removed one still for every earlier request.
_ORDERS = {REGISTER.name: Order.GATE, UNREGISTER.name: Order.BARRIER}
_EVERY_FILE = types.FileOperationRegistrationOptions(
    [types.FileOperationFilter(types.FileOperationPattern("**"), scheme="file")]
)


class Server(LanguageServer):
    protocol: Dispatcher
    service: Service  # from `initialize` on

    def __init__(self, open_proxy: Callable[[], HostedProxy] | None = None) -> None:
        # The plain converter leaves dicts alone, where pygls's own makes named tuples of them.
        super().__init__(
            "ctxsieve",
            __version__,
            protocol_cls=Dispatcher,
            converter_factory=converters.get_converter,
        )
        self.scheduler, self._open_proxy = Scheduler(), open_proxy
        self._editor: Editor | None = None
        self.protocol.open_workspace = self.open_workspace
        folders = self.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
        folders(lambda params: self._change_folders(params.event))
        renames = self.feature(types.WORKSPACE_DID_RENAME_FILES, _EVERY_FILE)
        renames(partial(self._follow_renames))  # pygls sets attributes, which a method cannot take
        for method in methods().values():
            self.feature(method.name)(self._handler(method))
        routes.register(self.protocol.fm, self.editor)

    def open_workspace(self, params: types.InitializeParams) -> None:
        roots = (
            _paths(folder.uri for folder in params.workspace_folders or ())
            or _paths([params.root_uri or ""])
            or [Path(path) for path in [params.root_path] if path]
        )
        if roots and not any(root.is_dir() for root in roots):
            raise InputError("the workspace folder does not exist")
        self.service = Service(roots)
        self.service.open_proxy = self._open_proxy
        if (window := params.capabilities.window) and window.work_done_progress:
            self.service.indexing.show = ProgressDisplay(self.protocol).show
        self.service.collect_daily()
        notify = partial(self.protocol.notify, ALERT.name)
        self.service.alert_listeners.append(lambda alert: notify(alert.model_dump()))

    def _change_folders(self, change: types.WorkspaceFoldersChangeEvent) -> None:
        """The service stays, and with it the values behind the placeholders that it has sent."""
        workspace, removed = self.service.workspace, _paths(old.uri for old in change.removed)
        kept = [root for root in workspace.roots if root not in removed]
        added = _paths(folder.uri for folder in change.added)
        workspace.roots = tuple(dict.fromkeys(kept + added)) or workspace.roots
        self.editor().documents.refresh()

    async def _follow_renames(self, params: types.RenameFilesParams) -> None:
        from ctxsieve.editor.renames import Move, follow

        service, editor = self.service, self.editor()
        pairs = (_paths([file.old_uri, file.new_uri]) for file in params.files)
        moves = [Move(*map(str, pair)) for pair in pairs if len(pair) == 2]
        await editor.follow_renames(
            lambda: follow(moves, service.workspace, service.guard, service.store, service.call)
        )

    def editor(self) -> "Editor":
        """Made when first needed: a client that opens no document never loads it."""
        from ctxsieve.editor.document import Analyser
        from ctxsieve.lsp.editor.documents import Peer
        from ctxsieve.lsp.editor.features import Editor

        if self._editor is None:
            service, protocol = self.service, self.protocol
            costs = service.counter, service.tokenizers, service.pricing
            analyser = Analyser(service.workspace, lambda: service.guard, *costs)
            encoding = types.PositionEncodingKind(self.workspace.position_encoding).value
            peer = Peer(self.client_capabilities, encoding, protocol.notify, protocol.send_request)
            self._editor = Editor(peer, self.scheduler, analyser, service.call)
        return self._editor

    def report_server_error(self, error: Exception, source: Any) -> None:
        describe(error)

    def _handler(self, method: Method[Any, Any]) -> Callable[[Any], Awaitable[Any]]:
        async def handle(raw: dict[str, Any]) -> Any:
            try:
                params = method.params.model_validate(raw, by_name=False)
            except ValidationError as error:
                raise invalid_params(method.params, error) from None
            result = await self.scheduler.run(
                lambda: self.service.call(method, params),
                lane=_lane(method, params),
                order=_ORDERS.get(method.name, Order.FREE),
            )
            if self._editor and method in COMMANDS:
                asyncio.get_running_loop().call_soon(self._editor.documents.refresh)
            return result

        return handle


def _lane(method: Method[Any, Any], params: Any) -> tuple[str, ...] | None:
    if session := getattr(params, "session", None):
        return "session", session
    return ("memory",) if method.name.startswith("ctxsieve/memory/") else None


def _paths(uris: Iterable[str]) -> list[Path]:
    """Folders that are not on disk, such as an editor's virtual ones, are left out."""
    return [Path(path) for uri in uris if uri and (path := to_fs_path(uri))]
