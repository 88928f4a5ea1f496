"""Shows the indexing of private files in the client's own progress display."""

import asyncio
from uuid import uuid4

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol

from ctxsieve.privacy.index.progress import Indexing


class ProgressDisplay:
    def __init__(self, protocol: LanguageServerProtocol) -> None:
        self._protocol, self._loop = protocol, asyncio.get_running_loop()
        self._token: str | None = None

    def show(self, state: Indexing) -> None:
        """From any thread."""
        self._loop.call_soon_threadsafe(self._send, state)

    def _send(self, state: Indexing) -> None:
        percentage = None if state.share is None else round(100 * state.share)
        value: object = types.WorkDoneProgressReport(message=state.task, percentage=percentage)
        if self._token is None:
            self._token = str(uuid4())
            create = types.WorkDoneProgressCreateParams(self._token)
            self._protocol.send_request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, create)
            value = types.WorkDoneProgressBegin(
                title="ctxsieve", message=state.task, percentage=percentage
            )
        token = self._token
        if state.finished:
            value, self._token = types.WorkDoneProgressEnd(message=state.task), None
        self._protocol.notify(types.PROGRESS, types.ProgressParams(token, value))
