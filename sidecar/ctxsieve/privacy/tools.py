"""The roles of each session's tools, kept so that its replies are judged as its requests were."""

from collections.abc import Collection, Mapping
from functools import lru_cache

from ctxsieve.actions.in_text.style import Style
from ctxsieve.actions.roles import roles_of, with_roles
from ctxsieve.errors import InputError
from ctxsieve.privacy.secrets import Detector
from ctxsieve.store import Store
from ctxsieve.store.keys import WorkspaceKeys
from ctxsieve.transcript import Kind, Transcript
from ctxsieve.workspace import Workspace


@lru_cache(maxsize=1024)
def _holds_secret(name: str) -> bool:
    return len(name) >= 16 and bool(Detector().find(name))


class ToolRoles:
    """Only the roles that a tool's name does not give are kept, which is most often none."""

    def __init__(self, workspace: Workspace, store: Store, keys: WorkspaceKeys) -> None:
        self._workspace, self._store, self._keys = workspace, store, keys

    def of(
        self, session: str | None, schemas: Collection[str] = (), declared: Mapping[str, str] = {}
    ) -> dict[str, str]:
        """The user's settings come first, then what the harness declares, then the schemas."""
        return self._of_harness(session, schemas, declared)[1] | self._workspace.settings().tools

    def marked(
        self, session: str, request: Transcript, declared: Mapping[str, str], *, keep: bool
    ) -> Transcript:
        """The request with a role on each call. With `keep`, the session remembers the roles."""
        schemas = [part.text for part in request.preamble.of(Kind.TOOL)]
        record, roles = self._of_harness(session, schemas, declared)
        called = {call.tool for message in request.messages for call in message.of(Kind.CALL)}
        # A name is stored and sent as it is, since the agent finds its tool by it.
        if any(map(_holds_secret, {*called, *roles})):
            raise InputError("the name of a tool holds a secret, and cannot be redacted: rename it")
        if keep and record:
            self._store.put(self._key(session), record)
        roles |= self._workspace.settings().tools
        return with_roles(request, roles) if roles else request

    def style(self, session: str | None) -> Style:
        """That of the session's last request."""
        stored = self._store.get(f"{self._key(session)}/style") if session else None
        return Style(stored or Style.UNSTATED)

    def note_style(self, session: str, style: Style) -> None:
        if style is not self.style(session):
            self._store.put(f"{self._key(session)}/style", style.value)

    def _of_harness(
        self, session: str | None, schemas: Collection[str], declared: Mapping[str, str]
    ) -> tuple[dict[str, dict[str, str]] | None, dict[str, str]]:
        """The session's record if it has to change, and the roles."""
        empty: dict[str, dict[str, str]] = {"inferred": {}, "declared": {}}
        stored = (self._store.get(self._key(session)) if session else None) or empty
        # A request that goes on from a stored response need not list the tools again.
        inferred = roles_of(schemas) if schemas else stored["inferred"]
        record = {"inferred": inferred, "declared": stored["declared"] | dict(declared)}
        return record if record != stored else None, inferred | record["declared"]

    def _key(self, session: str) -> str:
        return f"{self._keys.session(session).data}tools"
