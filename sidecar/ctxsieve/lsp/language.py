"""The language server: what an editor gets beyond our own methods."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from lsprotocol import converters, types
from pygls.lsp.server import LanguageServer

from ctxsieve import __version__
from ctxsieve.lsp.dispatch import Dispatcher, Handler
from ctxsieve.lsp.editor import routes
from ctxsieve.lsp.errors import describe
from ctxsieve.lsp.handshake import paths_of
from ctxsieve.lsp.progress import ProgressDisplay
from ctxsieve.lsp.scheduler import Scheduler
from ctxsieve.lsp.standard import StandardProtocol
from ctxsieve.service import Service
from ctxsieve_protocol import Method

if TYPE_CHECKING:
    from ctxsieve.lsp.editor.features import Editor

_EVERY_FILE = types.FileOperationRegistrationOptions(
    [types.FileOperationFilter(types.FileOperationPattern("**"), scheme="file")]
)


class Language(LanguageServer):
    protocol: StandardProtocol

    def __init__(
        self,
        dispatcher: Dispatcher,
        scheduler: Scheduler,
        service: Callable[[], Service],
        handler: Callable[[Method[Any, Any]], Handler],
    ) -> None:
        # The plain converter leaves dicts alone, where pygls's own makes named tuples of them.
        super().__init__(
            "ctxsieve",
            __version__,
            protocol_cls=StandardProtocol,
            converter_factory=converters.get_converter,
        )
        self.protocol.dispatcher, self._scheduler, self._service = dispatcher, scheduler, service
        self._editor: Editor | None = None
        folders = self.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
        folders(lambda params: self._change_folders(params.event))
        renames = self.feature(types.WORKSPACE_DID_RENAME_FILES, _EVERY_FILE)
        renames(partial(self._follow_renames))  # pygls sets attributes, which a method cannot take
        routes.register(self.protocol.fm, self.editor, handler)

    def show_progress(self) -> None:
        if (window := self.client_capabilities.window) and window.work_done_progress:
            self._service().indexing.show = ProgressDisplay(self.protocol).show

    def refresh(self) -> None:
        if self._editor:
            self._editor.documents.refresh()

    def editor(self) -> "Editor":
        """Made when first needed: a client that opens no document never loads it."""
        from ctxsieve.editor.document import Analyser
        from ctxsieve.lsp.editor.documents import Peer
        from ctxsieve.lsp.editor.features import Editor

        if self._editor is None:
            service, protocol = self._service(), self.protocol
            costs = service.counter, service.tokenizers, service.pricing
            analyser = Analyser(service.workspace, lambda: service.guard, *costs)
            encoding = types.PositionEncodingKind(self.workspace.position_encoding).value
            peer = Peer(self.client_capabilities, encoding, protocol.notify, protocol.send_request)
            self._editor = Editor(peer, self._scheduler, analyser, service.call)
        return self._editor

    def report_server_error(self, error: Exception, source: Any) -> None:
        describe(error)

    def _change_folders(self, change: types.WorkspaceFoldersChangeEvent) -> None:
        """The service stays, and with it the values behind the placeholders that it has sent."""
        workspace, removed = self._service().workspace, paths_of(old.uri for old in change.removed)
        kept = [root for root in workspace.roots if root not in removed]
        added = paths_of(folder.uri for folder in change.added)
        workspace.roots = tuple(dict.fromkeys(kept + added)) or workspace.roots
        self.editor().documents.refresh()

    async def _follow_renames(self, params: types.RenameFilesParams) -> None:
        from ctxsieve.editor.renames import Move, follow

        service, editor = self._service(), self.editor()
        pairs = (paths_of([file.old_uri, file.new_uri]) for file in params.files)
        moves = [Move(*map(str, pair)) for pair in pairs if len(pair) == 2]
        await editor.follow_renames(
            lambda: follow(moves, service.workspace, service.guard, service.store, service.call)
        )
