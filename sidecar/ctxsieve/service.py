"""The only place that composes the engine, so that every front end behaves alike."""

import logging
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from ctxsieve.cost.counting import Counter
from ctxsieve.cost.pricing import Pricing
from ctxsieve.methods import handler
from ctxsieve.privacy.guard import Guard
from ctxsieve.session.ledger import Ledger
from ctxsieve.session.purge import purge
from ctxsieve.session.reader import SessionReader
from ctxsieve.session.recall import Handles
from ctxsieve.session.repository import Conversations
from ctxsieve.store import SetAsideError, Store
from ctxsieve.store.keys import WorkspaceKeys
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.settings import find_root
from ctxsieve_protocol.base import Method, P, R
from ctxsieve_protocol.context import SessionAlert

T = TypeVar("T")


class _Once(Generic[T]):
    """A `cached_property` that two threads never make twice."""

    def __init__(self, make: Callable[["Service"], T]) -> None:
        self._make = make

    def __get__(self, service: "Service", owner: type) -> T:
        with service._making:
            if (name := self._make.__name__) not in vars(service):
                setattr(service, name, self._make(service))
        made: T = vars(service)[name]
        return made


class Service:
    """One workspace. Safe to call from several threads; the first root names the workspace."""

    def __init__(self, roots: Sequence[Path] = (), environ: Mapping[str, str] = os.environ) -> None:
        folders = tuple(root.absolute() for root in roots) or (find_root(Path.cwd()),)
        self.workspace = Workspace(folders, environ)
        self._making = threading.RLock()
        self.counter = Counter(self.workspace.home, environ)
        self.pricing = Pricing(self.workspace.settings)
        self.handles = Handles(self)
        self.conversations = Conversations(self)
        self.ledger = Ledger(self)
        self.reader = SessionReader(self)
        self.alert_listeners: list[Callable[[SessionAlert], None]] = []

    def call(self, method: Method[P, R], params: P) -> R:
        serve: Callable[[Service, P], R] = handler(method.name)
        try:
            return serve(self, params)
        except SetAsideError:
            return serve(self, params)

    @_Once
    def store(self) -> Store:
        return Store(self.workspace.home / "store", self._report_damage)

    @_Once
    def keys(self) -> WorkspaceKeys:
        return WorkspaceKeys(self.store, os.path.normcase(self.workspace.roots[0].resolve()))

    @_Once
    def guard(self) -> Guard:
        return Guard(self.workspace, self.store, self.keys, lambda: purge(self))

    def _report_damage(self, database: Path) -> None:
        message = (
            f"The store was damaged, and is set aside in {database}. Sessions start anew from "
            "what agents send next. See `ctxsieve doctor`."
        )
        logging.getLogger(__name__).warning("ctxsieve: %s", message)
        for listener in self.alert_listeners:
            listener(SessionAlert(session="", code="store-damaged", message=message))
