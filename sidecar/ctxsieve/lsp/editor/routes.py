"""Which LSP method goes to which editor feature."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pydantic import ValidationError
from pygls.feature_manager import FeatureManager

from ctxsieve.lsp.dispatch import Handler
from ctxsieve.lsp.editor.commands import ASK_TO_UNREGISTER, COMMANDS
from ctxsieve.lsp.errors import invalid_params
from ctxsieve_protocol import Method
from ctxsieve_protocol.privacy import UNREGISTER

if TYPE_CHECKING:
    from ctxsieve.lsp.editor.features import Editor

_ACTION_KINDS = [types.CodeActionKind.QuickFix, types.CodeActionKind.Source]


def register(
    features: FeatureManager,
    editor: Callable[[], "Editor"],
    handler: Callable[[Method[Any, Any]], Handler],
) -> None:
    # These take the place of pygls's own documents.
    replace = features.add_builtin_feature
    replace(types.TEXT_DOCUMENT_DID_OPEN, lambda params: editor().documents.open(params))
    replace(types.TEXT_DOCUMENT_DID_CHANGE, lambda params: editor().documents.change(params))
    replace(types.TEXT_DOCUMENT_DID_CLOSE, lambda params: editor().documents.close(params))
    on = features.feature
    on(types.TEXT_DOCUMENT_DID_SAVE)(lambda params: editor().documents.saved(params))
    on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(lambda params: editor().documents.refresh())
    on(types.WORKSPACE_DID_CHANGE_CONFIGURATION)(lambda params: editor().configure(params.settings))

    @on(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
        return await editor().inlay_hints(params)

    @on(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        return await editor().hover(params)

    @on(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(_ACTION_KINDS))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        return await editor().code_actions(params)

    @features.command(ASK_TO_UNREGISTER)
    def ask_to_unregister(params: Any) -> None:
        try:
            editor().ask_to_unregister(UNREGISTER.params.model_validate(params))
        except ValidationError as error:
            raise invalid_params(UNREGISTER.params, error) from None

    for method in COMMANDS:
        features.command(method.name)(_command(handler(method)))


def _command(call: Handler) -> Callable[[Any], Awaitable[None]]:
    # pygls passes the annotation to `issubclass`, which refuses `dict[…]` on newer Pythons.
    async def command(params: Any) -> None:
        await call(params)

    return command
