"""Where each kind of record lives. This layout is part of the store's format."""

from collections.abc import Iterator
from dataclasses import dataclass

from ctxsieve.store import Store

SESSIONS, TEXTS, WORKSPACES = "session/", "text/", "workspace/"
CONVERSATIONS = "conversation/"  # links from requests that name no session to their sessions
COLLECTED = "collected"  # when retention last ran by itself
SPEND = "spend"  # dollars by day, for the last few
TOKENIZERS = "tokenizer/"  # for each model, billed tokens for a counted one in recent steps


@dataclass(frozen=True, slots=True)
class SessionKeys:
    owner: str  # workspace and session, both as fingerprints

    @staticmethod
    def of_summary(key: str) -> "SessionKeys":
        return SessionKeys(key.partition("/")[2])

    @property
    def summary(self) -> str:
        return f"{SESSIONS}{self.owner}"

    @property
    def data(self) -> str:
        """The prefix of all else that the session owns, but for the texts behind its handles."""
        return f"data/{self.owner}/"

    def entry(self, name: str) -> str:
        return f"{self.data}entry/{name}"

    def preamble(self, name: str) -> str:
        return f"{self.data}preamble/{name}"

    @property
    def prompt(self) -> str:
        return f"{self.data}prompt"

    @property
    def paused(self) -> str:
        return f"{self.data}paused"

    @property
    def side_spend(self) -> str:
        return f"{self.data}side-spend"

    @property
    def ledger(self) -> str:
        return f"{self.data}ledger/"

    def alert(self, number: int) -> str:
        return f"{self.data}alert/{number:010}"

    def request(self, sequence: int) -> str:
        return f"{self.ledger}{sequence:010}"


class WorkspaceKeys:
    def __init__(self, store: Store, root: str) -> None:
        self._store = store
        self.owner = store.fingerprint("workspace", root)[:16]
        self.sessions = f"{SESSIONS}{self.owner}/"
        self.data = f"data/{self.owner}/"
        self.memory = f"memory/{self.owner}/"
        self.state = f"{WORKSPACES}{self.owner}/"  # small records about the workspace itself

    def all_sessions(self) -> Iterator[SessionKeys]:
        return map(SessionKeys.of_summary, self._store.keys(self.sessions))

    def session(self, name: str) -> SessionKeys:
        return SessionKeys(f"{self.owner}/{self._store.fingerprint('session', name)[:16]}")


def text_key(handle: str, owner: str = "") -> str:
    """Each session has its own copy, so forgetting one never breaks another's handle."""
    return f"{TEXTS}{handle}/{owner}"


def owner_of_text(key: str) -> str:
    return key.split("/", 2)[2]


def handle_of_text(key: str) -> str:
    return key.split("/")[1]


def state_of(key: str) -> str:
    """The `WorkspaceKeys.state` that a key lies under."""
    return f"{WORKSPACES}{key.split('/')[1]}/"
