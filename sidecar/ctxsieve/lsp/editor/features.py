"""Answers an editor's requests from the newest reading of a document."""

from typing import Any

from lsprotocol import types

from ctxsieve.editor.document import Analyser
from ctxsieve.errors import InputError
from ctxsieve.lsp.editor import actions, hints
from ctxsieve.lsp.editor.documents import Documents, Peer
from ctxsieve.lsp.editor.options import read_options
from ctxsieve.lsp.scheduler import Scheduler
from ctxsieve.rpc import Call
from ctxsieve_protocol.base import NoParams
from ctxsieve_protocol.privacy import LIST_RULES


class Editor:
    def __init__(self, peer: Peer, scheduler: Scheduler, analyser: Analyser, call: Call) -> None:
        self.documents = Documents(peer, scheduler, analyser)
        self._peer, self._scheduler, self._call = peer, scheduler, call
        self._workspace = analyser.workspace

    def configure(self, settings: Any) -> None:
        try:
            options = read_options(settings)
        except InputError as error:
            warning = types.ShowMessageParams(types.MessageType.Warning, str(error))
            self._peer.notify(types.WINDOW_SHOW_MESSAGE, warning)
            return
        if options != self.documents.options:
            self.documents.options = options
            self.documents.refresh()

    async def inlay_hints(self, params: types.InlayHintParams) -> list[types.InlayHint]:
        options = self.documents.options
        reading = await self.documents.reading(params.text_document.uri) if options.hints else None
        if reading is None:
            return []
        return hints.inlay_hints(reading.page, reading.analysis, options, params.range)

    async def hover(self, params: types.HoverParams) -> types.Hover | None:
        options = self.documents.options
        reading = await self.documents.reading(params.text_document.uri) if options.hints else None
        return hints.hover(reading.analysis, options, params.position.line) if reading else None

    async def code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        context = params.context
        if context.only and context.trigger_kind == types.CodeActionTriggerKind.Automatic:
            return []  # "fix all on save" must never change what is private
        reading = await self.documents.reading(params.text_document.uri)
        if reading is None:
            return []
        rules = await self._scheduler.run(lambda: self._call(LIST_RULES, NoParams()))
        return actions.code_actions(params, reading, self._workspace.roots, rules)
