"""The standard LSP features. A client that opens no document loads nothing beyond this file."""

from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from ctxsieve.lsp.server import Server
from ctxsieve_protocol.privacy import ALLOW, REGISTER, UNREGISTER

if TYPE_CHECKING:
    from ctxsieve.lsp.editor.features import Editor

COMMANDS = (REGISTER, UNREGISTER, ALLOW)  # code actions run these methods as commands

_ACTION_KINDS = [types.CodeActionKind.QuickFix, types.CodeActionKind.Source]


def register(server: Server) -> None:
    """Add the editor features to a server that has not started yet."""

    @cache
    def editor() -> "Editor":
        from ctxsieve.lsp.editor.features import Editor

        return Editor(server)

    # These take the place of pygls's own documents.
    replace = server.protocol.fm.add_builtin_feature
    replace(types.TEXT_DOCUMENT_DID_OPEN, lambda params: editor().documents.open(params))
    replace(types.TEXT_DOCUMENT_DID_CHANGE, lambda params: editor().documents.change(params))
    replace(types.TEXT_DOCUMENT_DID_CLOSE, lambda params: editor().documents.close(params))

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        editor().documents.saved(params)

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def rules_changed(params: Any) -> None:
        editor().documents.refresh()

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def configured(params: types.DidChangeConfigurationParams) -> None:
        editor().configure(params.settings)

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
        return await editor().inlay_hints(params)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        return await editor().hover(params)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(_ACTION_KINDS))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        return await editor().code_actions(params)

    for method in COMMANDS:
        server.command(method.name)(_command(server.protocol.fm.features[method.name]))


def _command(call: Callable[[Any], Awaitable[Any]]) -> Callable[[Any], Awaitable[None]]:
    # pygls passes the annotation to `issubclass`, which refuses `dict[…]` on newer Pythons.
    async def command(params: Any) -> None:
        await call(params)

    return command
