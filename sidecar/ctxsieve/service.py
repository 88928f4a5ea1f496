"""The only place that composes the engine, so that every front end behaves alike."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, cast

from ctxsieve.cost.counting import Counter
from ctxsieve.cost.pricing import Pricing
from ctxsieve.cost.tokenizers import Tokenizers
from ctxsieve.editor.overview import Overview
from ctxsieve.errors import InputError, NotFoundError
from ctxsieve.files.gather import WorkspaceFiles
from ctxsieve.files.index import FileIndex
from ctxsieve.memory.entries import Memory
from ctxsieve.methods import (
    agents,
    context,
    editor,
    ledger,
    output,
    privacy,
    reply,
    session,
    text,
    timeline,
)
from ctxsieve.pipeline import Pipeline
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.index.progress import IndexProgress
from ctxsieve.privacy.replies import Replies
from ctxsieve.privacy.tools import ToolRoles
from ctxsieve.prompt.costs import PromptCosts
from ctxsieve.prompt.record import PromptRecords
from ctxsieve.prompt.trimming import Trimmer
from ctxsieve.session import retention
from ctxsieve.session.ledger import Ledger
from ctxsieve.session.limits import Limits
from ctxsieve.session.notes import Notes
from ctxsieve.session.purge import purge
from ctxsieve.session.reader import SessionReader
from ctxsieve.session.recall import Handles
from ctxsieve.session.report import Reporter
from ctxsieve.session.repository import Sessions
from ctxsieve.session.search import search
from ctxsieve.session.spend import Spend
from ctxsieve.store import SetAsideError, Store
from ctxsieve.store.keys import WorkspaceKeys
from ctxsieve.telemetry import Telemetry
from ctxsieve.telemetry.metrics import ALERTS, LedgerChange, Measurement
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.settings import find_root
from ctxsieve_protocol.base import Alert, Method, P, R, SessionParams
from ctxsieve_protocol.context import SessionAlert
from ctxsieve_protocol.memory import ListMemoryResult
from ctxsieve_protocol.privacy import RegisterParams, Rules
from ctxsieve_protocol.proxy import ListenResult, ProxySummary
from ctxsieve_protocol.session import PauseResult
from ctxsieve_protocol.web import FetchParams, FetchResult

T = TypeVar("T")


class _Once(Generic[T]):
    """A `cached_property` that two threads never make twice."""

    def __init__(self, make: Callable[[Any], T]) -> None:
        self._make, self._name = make, make.__name__

    def __get__(self, instance: Any, owner: type) -> T:
        with instance._making:
            if self._name not in vars(instance):
                setattr(instance, self._name, self._make(instance))
        return cast(T, vars(instance)[self._name])


class HostedProxy(Protocol):
    """The proxy is a front end, so the service is handed one and never imports it."""

    def listen(self, upstream: str) -> ListenResult: ...
    def summary(self) -> ProxySummary: ...
    def settle(self) -> None: ...


class Service:
    """One workspace. Safe to call from several threads. The store is opened when first needed."""

    def __init__(self, roots: Sequence[Path] = (), environ: Mapping[str, str] = os.environ) -> None:
        folders = tuple(root.absolute() for root in roots) or (find_root(Path.cwd()),)
        self.workspace = Workspace(folders, environ)
        self._making = threading.RLock()
        self.counter = Counter(self.workspace.home, environ)
        self.pricing = Pricing(self.workspace.settings)
        self.tokenizers = Tokenizers(lambda: self.store)
        self.indexing = IndexProgress()
        self.telemetry = Telemetry(self.workspace.settings)
        self._siblings: dict[str, Service] = {}
        self.alert_listeners: list[Callable[[SessionAlert], None]] = []
        self.open_proxy: Callable[[], HostedProxy] | None = None

    def call(self, method: Method[P, R], params: P) -> R:
        serve: Callable[[P], R] = self.handlers[method.name.removeprefix("ctxsieve/")]
        try:
            return serve(params)
        except SetAsideError:
            return serve(params)

    def collect_daily(self) -> None:
        settings = self.workspace.settings
        retention.daily(lambda: retention.collect_if_due(self.store, settings().retention.days))

    @_Once
    def handlers(self) -> dict[str, Callable[[Any], Any]]:
        workspace, pricing = self.workspace, self.pricing
        return {
            "agents/protect": lambda p: agents.protect(workspace, p),
            "agents/status": lambda p: agents.status(workspace, lambda: self.ledger, p),
            "agents/unprotect": lambda p: agents.unprotect(workspace, p),
            "context/bundle": lambda p: self.pipeline.bundle(p),
            "context/recall": lambda p: context.recall(self.handles, p),
            "editor/alerts": lambda p: timeline.alerts(self._overviews(), p),
            "editor/compare": lambda p: timeline.compare(self._in(p.folder).overview, p),
            "editor/describe": lambda p: editor.describe(self.store, p),
            "editor/models": lambda p: editor.models(workspace, pricing, p),
            "editor/preview": lambda p: editor.preview(self.guard, p),
            "editor/sessions": lambda p: timeline.sessions(self._overviews(), p),
            "editor/timeline": lambda p: timeline.timeline(self._in(p.folder).overview, p),
            "ledger/list": lambda p: ledger.list_(self.ledger, self.reader, p),
            "ledger/record": lambda p: ledger.record(self.ledger, self.sessions, self.trimmer, p),
            "ledger/show": lambda p: ledger.show(self.ledger, self.reader, self.sessions, p),
            "memory/delete": lambda p: self.memory.delete(p.name),
            "memory/list": lambda p: ListMemoryResult(entries=self.memory.entries(p.query)),
            "memory/put": lambda p: self.memory.put(p),
            "output/compact": lambda p: output.compact(self.guard, self.handles, workspace, p),
            "privacy/allow": lambda p: privacy.allow(self.guard, workspace, self.store, p),
            "privacy/explain": lambda p: privacy.explain(self.guard, p),
            "privacy/list": lambda p: privacy.list_(self.guard, workspace, p),
            "privacy/register": self._register,
            "privacy/unregister": lambda p: privacy.unregister(
                self.guard, workspace, self.store, p
            ),
            "prompt/costs": lambda p: PromptCosts(
                workspace, self.prompts, self.guard, self.counter, pricing
            ).report(),
            "proxy/listen": lambda p: self.proxy.listen(p.upstream),
            "proxy/summary": lambda p: self.proxy.summary(),
            "reply/restore": lambda p: reply.restore(self.replies, p),
            "session/annotate": lambda p: session.annotate(self.reader, self.notes, p),
            "session/append": lambda p: session.append(self.sessions, self.limits, p),
            "session/delta": lambda p: session.delta(self.guard, self.reader, p),
            "session/forget": lambda p: session.forget(self.handles, self.reader, self.sessions, p),
            "session/list": lambda p: session.list_(self.reader, p),
            "session/pause": lambda p: self._in(p.folder)._pause(p),
            "session/resume": lambda p: self._in(p.folder)._resume(p),
            "session/search": lambda p: search(self.reader, self.handles, self.guard, p),
            "session/status": lambda p: session.status(self.reader, self.notes, p),
            "text/count": lambda p: text.count(
                self.guard, workspace, pricing, self.counter, self.tokenizers, p
            ),
            "text/redact": lambda p: text.redact(self.guard, p),
            "text/restore": lambda p: text.restore(self.guard, self.replies, p),
            "web/fetch": self._fetch,
        }

    @property
    def proxy(self) -> HostedProxy:
        if self.open_proxy is None:
            raise InputError("only `ctxsieve serve` has a proxy of its own")
        return self.open_proxy()

    @_Once
    def store(self) -> Store:
        return Store(self.workspace.home / "store", self._report_damage)

    @_Once
    def keys(self) -> WorkspaceKeys:
        return self._keys_of(self.workspace.roots[0])

    @_Once
    def guard(self) -> Guard:
        return Guard(self.workspace, self.store, self.keys, self._purge, self.indexing)

    @_Once
    def tools(self) -> ToolRoles:
        return ToolRoles(self.workspace, self.store, self.keys)

    @_Once
    def replies(self) -> Replies:
        restored, called = self.ledger.note_restored, self.prompts.note_call
        return Replies(self.workspace, self.guard, self.tools, restored, called)

    @_Once
    def trimmer(self) -> Trimmer:
        return Trimmer(self.workspace, self.prompts, self.counter.count)

    @_Once
    def prompts(self) -> PromptRecords:
        return PromptRecords(self.store, self.sessions, self.ledger)

    @_Once
    def handles(self) -> Handles:
        return Handles(self.workspace, self.store, self.keys, self._guard_of)

    @_Once
    def ledger(self) -> Ledger:
        return Ledger(
            self.store,
            self.keys,
            self.pricing,
            self.tokenizers,
            Spend(self.store),
            self.workspace,
            self._announce,
            lambda earlier, entry: self.telemetry.record(LedgerChange(earlier, entry)),
        )

    @_Once
    def limits(self) -> Limits:
        return Limits(self.ledger, self.workspace)

    @_Once
    def sessions(self) -> Sessions:
        return Sessions(self.store, self.keys, self.ledger, self.handles, self.guard)

    @_Once
    def reader(self) -> SessionReader:
        return SessionReader(self.sessions, self.ledger, self.limits)

    @_Once
    def overview(self) -> Overview:
        folder = str(self.workspace.roots[0].resolve())
        return Overview(folder, self.sessions, self.reader, self.ledger, self.limits)

    @_Once
    def notes(self) -> Notes:
        return Notes(self.store, self.keys, self.guard)

    @_Once
    def memory(self) -> Memory:
        return Memory(self.workspace, self.store, self.keys, self.guard)

    @_Once
    def pipeline(self) -> Pipeline:
        return Pipeline(
            workspace=self.workspace,
            guard=self.guard,
            tools=self.tools,
            trimmer=self.trimmer,
            sessions=self.sessions,
            handles=self.handles,
            files=WorkspaceFiles(
                self.workspace, self.guard, FileIndex(self.store, self.keys.state)
            ),
            notes=self.notes,
            memory=self.memory,
            pricing=self.pricing,
            limits=self.limits,
            reporter=Reporter(self.counter, self.tokenizers, self.pricing),
            announce=self._announce,
        )

    def _fetch(self, params: FetchParams) -> FetchResult:
        from ctxsieve.methods import web  # aiohttp takes long to import, and few calls need it

        return web.fetch(self.guard, self.handles, self.workspace, params)

    def _keys_of(self, root: Path) -> WorkspaceKeys:
        return WorkspaceKeys(self.store, os.path.normcase(root.resolve()))

    def _others(self) -> list["Service"]:
        """An agent in another folder, or in a repository above one, has its own workspace."""
        found: dict[str, Service] = {}
        roots = self.workspace.roots
        for root in (*roots, *map(find_root, roots)):
            keys = self._keys_of(root)
            if keys.owner != self.keys.owner and self.store.count(keys.sessions):
                with self._making:
                    if keys.owner not in self._siblings:
                        self._siblings[keys.owner] = Service([root], self.workspace.environ)
                found[keys.owner] = self._siblings[keys.owner]
        return list(found.values())

    def _overviews(self) -> list[Overview]:
        return [service.overview for service in (self, *self._others())]

    def _in(self, folder: str | None) -> "Service":
        for service in (self, *self._others()):
            if folder in (None, service.overview.folder):
                return service
        raise NotFoundError("no open folder of that name has sessions")

    def _pause(self, params: SessionParams) -> PauseResult:
        return session.pause(self.reader, self.limits, params)

    def _resume(self, params: SessionParams) -> PauseResult:
        return session.resume(self.reader, self.limits, params)

    def _register(self, params: RegisterParams) -> Rules:
        others = [(other.guard, other.ledger) for other in self._others()]
        return privacy.register(self.guard, self.workspace, self.store, self.ledger, others, params)

    def _guard_of(self, roots: tuple[Path, ...]) -> Guard:
        own = roots == self.workspace.roots
        return self.guard if own else Service(roots, self.workspace.environ).guard

    def _purge(self) -> None:
        purge(self.store, self.keys, self.handles, self.guard.snapshot())

    def _announce(self, session: str, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            self.telemetry.record(Measurement(ALERTS, 1, {"ctxsieve.code": alert.code}))
            for listener in self.alert_listeners:
                listener(SessionAlert(session=session, **alert.model_dump()))

    def _report_damage(self, database: Path) -> None:
        message = (
            f"The store was damaged, and is set aside in {database}. Sessions start anew from "
            "what agents send next. See `ctxsieve doctor`."
        )
        logging.getLogger(__name__).warning("ctxsieve: %s", message)
        self._announce("", [Alert(code="store-damaged", message=message)])
