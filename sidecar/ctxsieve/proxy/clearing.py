"""Asks the provider to clear old tool results itself, where the user has turned that on."""

from collections.abc import Callable

from ctxsieve.compaction.dedup import POINTER
from ctxsieve.providers.provider import Provider
from ctxsieve.providers.wire import Headers, Json
from ctxsieve.proxy.recall import recall_tools
from ctxsieve.text import jsontext
from ctxsieve.workspace import Workspace


class ServerClearing:
    def __init__(self, workspace: Workspace, tell: Callable[[str], None]) -> None:
        self._workspace, self._tell = workspace, tell
        self._refused: set[str] = set()  # sessions whose provider does not take it
        self._waiting: set[str] = set()

    def added(
        self, session: str, provider: Provider, headers: Headers, body: Json
    ) -> tuple[Headers, Json]:
        wanted = self._workspace.settings().proxy.server_side_clearing
        if not (provider.clearing and wanted) or session in self._refused:
            return headers, body
        return provider.clearing.add(headers, body, recall_tools(body))

    def must_wait(self, session: str, request: Json) -> bool:
        """A session that began without clearing may hold pointers, which it would break."""
        waits = bool(POINTER.search(jsontext.dumps(request)))
        if waits and session not in self._waiting:
            self._waiting.add(session)
            self._tell(
                "server-side clearing stays off in this session while its results point back at "
                "earlier ones. It applies to new sessions."
            )
        return waits

    def refused(self, session: str) -> None:
        self._refused.add(session)
        self._tell(
            "the provider rejected server-side clearing, so this session goes on without it."
        )
