"""Answers an editor's requests from the newest reading of a document."""

import asyncio
from collections.abc import Callable
from typing import Any

from lsprotocol import types

from ctxsieve.editor.document import Analyser
from ctxsieve.errors import InputError
from ctxsieve.lsp.editor import actions, hints
from ctxsieve.lsp.editor.documents import Documents, Peer
from ctxsieve.lsp.editor.options import read_options
from ctxsieve.lsp.errors import describe
from ctxsieve.lsp.scheduler import Order, Scheduler
from ctxsieve.rpc import Call
from ctxsieve_protocol.base import NoParams
from ctxsieve_protocol.privacy import LIST_RULES, UNREGISTER, UnregisterParams

_REMOVE = types.MessageActionItem("Remove Rule")
_KEEP = types.MessageActionItem("Keep It")


class Editor:
    def __init__(self, peer: Peer, scheduler: Scheduler, analyser: Analyser, call: Call) -> None:
        self.documents = Documents(peer, scheduler, analyser)
        self._peer, self._scheduler, self._call = peer, scheduler, call
        self._workspace = analyser.workspace
        self._questions: set[asyncio.Task[None]] = set()

    def configure(self, settings: Any) -> None:
        try:
            options = read_options(settings)
        except InputError as error:
            self._say(types.MessageType.Warning, str(error))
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

    async def follow_renames(self, follow: Callable[[], list[str]]) -> None:
        """`follow` moves the rules, and names what needed a new one. Later requests wait for it."""
        try:
            marked = await self._scheduler.run(follow, order=Order.GATE)
        except Exception as error:  # silence would read as "still private"
            advice = "If it was private, mark it again"
            problem = f"The privacy rules could not follow what was moved. {advice}"
            self._say(types.MessageType.Error, f"{problem}: {describe(error)[1]}")
            return
        if marked:
            more = f" and {len(marked) - 1:,} more" if len(marked) > 1 else ""
            said = f"Kept private by a new rule: {_inert(marked[0])}{more}."
            self._say(types.MessageType.Info, said)
        self.documents.refresh()

    def ask_to_unregister(self, params: UnregisterParams) -> None:
        """Returns at once, since the user may never answer."""
        question = asyncio.create_task(self._unregister_if_confirmed(params))
        self._questions.add(question)
        question.add_done_callback(self._questions.discard)

    async def _unregister_if_confirmed(self, params: UnregisterParams) -> None:
        rule = _inert(", ".join([*params.paths, *params.files, *params.env]))
        question = f"Remove the rule {rule}? That makes everything that it covers public."
        asked = types.ShowMessageRequestParams(
            types.MessageType.Warning, question, [_KEEP, _REMOVE]
        )
        try:
            answer = self._peer.request(types.WINDOW_SHOW_MESSAGE_REQUEST, asked)
            if await asyncio.wrap_future(answer) == _REMOVE:
                await self._scheduler.run(
                    lambda: self._call(UNREGISTER, params), order=Order.BARRIER
                )
                self.documents.refresh()
        except Exception as error:
            self._say(types.MessageType.Error, f"The rule stays: {describe(error)[1]}")

    def _say(self, kind: types.MessageType, message: str) -> None:
        self._peer.notify(types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(kind, message))


def _inert(text: str) -> str:
    """VS Code would turn `[a](b)` in a message into a link."""
    return text.replace("](", "]\u200b(")
