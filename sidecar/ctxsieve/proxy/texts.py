"""The texts of one reply, restored as they stream or whole."""

import asyncio
from collections.abc import Callable, Hashable

from ctxsieve.actions.in_text.style import Style, style_of
from ctxsieve.privacy.reply_text import ReplyText, TextRules
from ctxsieve.providers import parse_request
from ctxsieve.providers.wire import Json
from ctxsieve.transcript import Role


def style_and_lead(format: str, body: Json) -> tuple[Style, str]:
    """How the agent acts, and the start of the reply, if the request ends with one."""
    request = parse_request(format, body)
    style, last = style_of(request), request.messages[-1:]
    has_lead = style is not Style.TOOLS and last and last[0].role is Role.ASSISTANT
    return style, last[0].text if has_lead else ""


class ReplyTexts:
    def __init__(self, rules: TextRules, lead: str, heard: Callable[[str], None] | None) -> None:
        """`heard` is told each whole text, as the agent gets it. It may block."""
        self._heard = heard
        self._said: dict[Hashable, list[str]] = {}
        self._rules, self._lead = rules, lead
        self._open: dict[Hashable, ReplyText] = {}

    @property
    def holding(self) -> bool:
        return any(text.holding for text in self._open.values())

    def whole(self, text: str) -> str:
        restored = ReplyText(self._rules, self._lead).feed(text, last=True)
        if self._heard:
            self._heard(restored)
        return restored

    async def feed(self, name: Hashable, piece: str, last: bool) -> str:
        restored = await self._restored(name, piece, last)
        if self._heard:
            self._said.setdefault(name, []).append(restored)
            if last:
                await asyncio.to_thread(self._heard, "".join(self._said.pop(name)))
        return restored

    async def _restored(self, name: Hashable, piece: str, last: bool) -> str:
        text = self._open.pop(name, None) or ReplyText(self._rules, self._lead)
        if not last:
            self._open[name] = text
        if self._rules.style is Style.TOOLS:  # only a call makes it look at the disk
            return text.feed(piece, last)
        return await asyncio.to_thread(text.feed, piece, last)
