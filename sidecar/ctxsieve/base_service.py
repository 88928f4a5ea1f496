"""The parts of a `Service` that keep things private and store them.

`ctxsieve exec` runs before many of an agent's commands and needs no more than these, so this
module loads neither sessions nor pydantic.
"""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.index.progress import IndexProgress
from ctxsieve.store import SetAsideError, Store
from ctxsieve.store.keys import WorkspaceKeys
from ctxsieve.telemetry import Telemetry
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.folders import find_root

if TYPE_CHECKING:
    from ctxsieve.session.recall import Handles
    from ctxsieve_protocol.base import Alert
    from ctxsieve_protocol.context import SessionAlert

T = TypeVar("T")


class Once(Generic[T]):
    """A `cached_property` that two threads never make twice."""

    def __init__(self, make: Callable[[Any], T]) -> None:
        self._make, self._name = make, make.__name__

    def __get__(self, instance: Any, owner: type) -> T:
        with instance._making:
            if self._name not in vars(instance):
                setattr(instance, self._name, self._make(instance))
        return cast(T, vars(instance)[self._name])


def despite_damage(work: Callable[[], T]) -> T:
    """Work that finds the store damaged is done again, in the one that has taken its place."""
    try:
        return work()
    except SetAsideError:
        return work()


class BaseService:
    """One workspace. Safe to call from several threads. The store is opened when first needed."""

    def __init__(self, roots: Sequence[Path] = (), environ: Mapping[str, str] = os.environ) -> None:
        folders = tuple(root.absolute() for root in roots) or (find_root(Path.cwd()),)
        self.workspace = Workspace(folders, environ)
        self._making = threading.RLock()
        self.indexing = IndexProgress()
        self.telemetry = Telemetry(self.workspace.settings)
        self.alert_listeners: list[Callable[[SessionAlert], None]] = []

    @Once
    def store(self) -> Store:
        return Store(self.workspace.home / "store", self._report_damage)

    @Once
    def keys(self) -> WorkspaceKeys:
        return self._keys_of(self.workspace.roots[0])

    @Once
    def guard(self) -> Guard:
        return Guard(self.workspace, self.store, self.keys, self._purge, self.indexing)

    @Once
    def handles(self) -> "Handles":
        from ctxsieve.session.recall import Handles

        return Handles(self.workspace, self.store, self.keys, self._guard_of)

    def _keys_of(self, root: Path) -> WorkspaceKeys:
        return WorkspaceKeys(self.store, os.path.normcase(root.resolve()))

    def _guard_of(self, roots: tuple[Path, ...]) -> Guard:
        own = roots == self.workspace.roots
        return self.guard if own else BaseService(roots, self.workspace.environ).guard

    def _purge(self) -> None:
        from ctxsieve.session.purge import purge

        purge(self.store, self.keys, self.handles, self.guard.snapshot())

    def _announce(self, session: str, alerts: Iterable["Alert"]) -> None:
        from ctxsieve.telemetry.metrics import ALERTS, Measurement
        from ctxsieve_protocol.context import SessionAlert

        for alert in alerts:
            self.telemetry.record(Measurement(ALERTS, 1, {"ctxsieve.code": alert.code}))
            for listener in self.alert_listeners:
                listener(SessionAlert(session=session, **alert.model_dump()))

    def _report_damage(self, database: Path) -> None:
        from ctxsieve_protocol.base import Alert

        message = (
            f"The store was damaged, and is set aside in {database}. Sessions start anew from "
            "what agents send next. See `ctxsieve doctor`."
        )
        logging.getLogger(__name__).warning("ctxsieve: %s", message)
        self._announce("", [Alert(code="store-damaged", message=message)])
