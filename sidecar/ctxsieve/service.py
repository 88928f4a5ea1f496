"""With its base, the only place that composes the engine, so that every front end behaves alike."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from ctxsieve import methods
from ctxsieve.base_service import BaseService, Once, despite_damage
from ctxsieve.cost.counting import Counter
from ctxsieve.cost.pricing import Pricing
from ctxsieve.cost.tokenizers import Tokenizers
from ctxsieve.errors import InputError, NotFoundError
from ctxsieve.files.gather import WorkspaceFiles
from ctxsieve.files.index import FileIndex
from ctxsieve.memory.entries import Memory
from ctxsieve.pipeline import Pipeline
from ctxsieve.privacy.environment import home_folder
from ctxsieve.privacy.replies import Replies
from ctxsieve.privacy.tools import ToolRoles
from ctxsieve.prompt.record import PromptRecords
from ctxsieve.prompt.trimming import Trimmer
from ctxsieve.session import retention
from ctxsieve.session.ledger import Ledger
from ctxsieve.session.limits import Limits
from ctxsieve.session.notes import Notes
from ctxsieve.session.reader import SessionReader
from ctxsieve.session.report import Reporter
from ctxsieve.session.repository import Sessions
from ctxsieve.session.search import search
from ctxsieve.session.spend import Spend
from ctxsieve.telemetry.metrics import LedgerChange
from ctxsieve.workspace.folders import find_root, project_of
from ctxsieve_protocol.base import Method, P, R, SessionParams
from ctxsieve_protocol.context import CompactParams, CompactResult
from ctxsieve_protocol.memory import ListMemoryResult
from ctxsieve_protocol.privacy import RegisterParams, Rules
from ctxsieve_protocol.session import PauseResult

if TYPE_CHECKING:
    from ctxsieve.editor.overview import Overview
    from ctxsieve.prompt.costs import PromptCosts
    from ctxsieve_protocol.proxy import ListenResult, ProxySummary


class HostedProxy(Protocol):
    """The proxy is a front end, so the service is handed one and never imports it."""

    def listen(self, upstream: str) -> "ListenResult": ...
    def summary(self) -> "ProxySummary": ...
    def settle(self) -> None: ...


class Service(BaseService):
    """Adds sessions, costs and the table of methods."""

    def __init__(self, roots: Sequence[Path] = (), environ: Mapping[str, str] = os.environ) -> None:
        super().__init__(roots, environ)
        self.counter = Counter(self.workspace.home, environ)
        self.pricing = Pricing(self.workspace.settings)
        self.tokenizers = Tokenizers(lambda: self.store)
        self._siblings: dict[str, Service] = {}
        self.open_proxy: Callable[[], HostedProxy] | None = None

    def call(self, method: Method[P, R], params: P) -> R:
        serve: Callable[[P], R] = self.handlers[method.name.removeprefix("ctxsieve/")]
        return despite_damage(lambda: serve(params))

    def collect_daily(self) -> None:
        settings = self.workspace.settings
        retention.daily(lambda: retention.collect_if_due(self.store, settings().retention.days))

    @Once
    def handlers(self) -> dict[str, Callable[[Any], Any]]:
        workspace, pricing = self.workspace, self.pricing
        return {
            "agents/protect": lambda p: methods.agents.protect(workspace, p),
            "agents/status": lambda p: methods.agents.status(workspace, lambda: self.ledger, p),
            "agents/unprotect": lambda p: methods.agents.unprotect(workspace, p),
            "context/bundle": lambda p: self.pipeline.bundle(p),
            "context/recall": lambda p: methods.context.recall(self.handles, p),
            "editor/alerts": lambda p: methods.timeline.alerts(self._overviews(), p),
            "editor/compare": lambda p: methods.timeline.compare(self._in(p.folder).overview, p),
            "editor/describe": lambda p: methods.editor.describe(self.store, p),
            "editor/models": lambda p: methods.editor.models(workspace, pricing, p),
            "editor/preview": lambda p: methods.editor.preview(self.guard, p),
            "editor/sessions": lambda p: methods.timeline.sessions(self._overviews(), p),
            "editor/timeline": lambda p: methods.timeline.timeline(self._in(p.folder).overview, p),
            "ledger/list": lambda p: methods.ledger.list_(self.ledger, self.reader, p),
            "ledger/record": lambda p: methods.ledger.record(
                self.ledger, self.sessions, self.trimmer, p
            ),
            "ledger/show": lambda p: methods.ledger.show(
                self.ledger, self.reader, self.sessions, p
            ),
            "memory/delete": lambda p: self.memory.delete(p.name),
            "memory/list": lambda p: ListMemoryResult(entries=self.memory.entries(p.query)),
            "memory/put": lambda p: self.memory.put(p),
            "output/compact": self._compact,
            "privacy/allow": lambda p: methods.privacy.allow(self.guard, workspace, self.store, p),
            "privacy/explain": lambda p: methods.privacy.explain(self.guard, p),
            "privacy/list": lambda p: methods.privacy.list_(self.guard, workspace, p),
            "privacy/register": self._register,
            "privacy/unregister": lambda p: methods.privacy.unregister(
                self.guard, workspace, self.store, p
            ),
            "prompt/costs": lambda p: self._prompt_costs().report(),
            "proxy/listen": lambda p: self.proxy.listen(p.upstream),
            "proxy/summary": lambda p: self.proxy.summary(),
            "reply/restore": lambda p: methods.reply.restore(self.replies, p),
            "session/annotate": lambda p: methods.session.annotate(self.reader, self.notes, p),
            "session/append": lambda p: methods.session.append(self.sessions, self.limits, p),
            "session/delta": lambda p: methods.session.delta(self.guard, self.reader, p),
            "session/forget": lambda p: methods.session.forget(
                self.handles, self.reader, self.sessions, p
            ),
            "session/list": lambda p: methods.session.list_(self.reader, p),
            "session/pause": lambda p: self._in(p.folder)._pause(p),
            "session/resume": lambda p: self._in(p.folder)._resume(p),
            "session/search": lambda p: search(self.reader, self.handles, self.guard, p),
            "session/status": lambda p: methods.session.status(self.reader, self.notes, p),
            "text/count": lambda p: methods.text.count(
                self.guard, workspace, pricing, self.counter, self.tokenizers, p
            ),
            "text/redact": lambda p: methods.text.redact(self.guard, p),
            "text/restore": lambda p: methods.text.restore(self.guard, self.replies, p),
            "web/fetch": lambda p: methods.web.fetch(self.guard, self.handles, workspace, p),
        }

    @property
    def proxy(self) -> HostedProxy:
        if self.open_proxy is None:
            raise InputError("only `ctxsieve serve` has a proxy of its own")
        return self.open_proxy()

    @Once
    def tools(self) -> ToolRoles:
        return ToolRoles(self.workspace, self.store, self.keys)

    @Once
    def replies(self) -> Replies:
        restored, called = self.ledger.note_restored, self.prompts.note_call
        return Replies(self.workspace, self.guard, self.tools, restored, called)

    @Once
    def trimmer(self) -> Trimmer:
        return Trimmer(self.workspace, self.prompts, self.counter.count)

    @Once
    def prompts(self) -> PromptRecords:
        return PromptRecords(self.store, self.sessions, self.ledger)

    @Once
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

    @Once
    def limits(self) -> Limits:
        return Limits(self.ledger, self.workspace)

    @Once
    def sessions(self) -> Sessions:
        return Sessions(self.store, self.keys, self.ledger, self.handles, self.guard)

    @Once
    def reader(self) -> SessionReader:
        return SessionReader(self.sessions, self.ledger, self.limits)

    @Once
    def overview(self) -> "Overview":
        from ctxsieve.editor.overview import Overview

        folder = str(self.workspace.roots[0].resolve())
        return Overview(folder, self.sessions, self.reader, self.ledger, self.limits)

    @Once
    def notes(self) -> Notes:
        return Notes(self.store, self.keys, self.guard)

    @Once
    def memory(self) -> Memory:
        return Memory(self.workspace, self.store, self.keys, self.guard)

    @Once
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

    def _prompt_costs(self) -> "PromptCosts":
        from ctxsieve.prompt.costs import PromptCosts

        return PromptCosts(self.workspace, self.prompts, self.guard, self.counter, self.pricing)

    def _compact(self, params: CompactParams) -> CompactResult:
        done = methods.output.compact(self.guard, self.handles, self.workspace, **dict(params))
        return CompactResult(**done._asdict())

    def _others(self) -> list["Service"]:
        """An agent in another folder, or in a repository above one, has its own workspace."""
        found: dict[str, Service] = {}
        roots, home = self.workspace.roots, home_folder(self.workspace.environ)
        for root in {*roots, *map(find_root, roots), *(project_of(it, home) for it in roots)}:
            keys = self._keys_of(root)
            if keys.owner != self.keys.owner and self.store.count(keys.sessions):
                with self._making:
                    if keys.owner not in self._siblings:
                        self._siblings[keys.owner] = Service([root], self.workspace.environ)
                found[keys.owner] = self._siblings[keys.owner]
        return list(found.values())

    def _overviews(self) -> list["Overview"]:
        return [service.overview for service in (self, *self._others())]

    def _in(self, folder: str | None) -> "Service":
        for service in (self, *self._others()):
            if folder in (None, service.overview.folder):
                return service
        raise NotFoundError("no open folder of that name has sessions")

    def _pause(self, params: SessionParams) -> PauseResult:
        return methods.session.pause(self.reader, self.limits, params)

    def _resume(self, params: SessionParams) -> PauseResult:
        return methods.session.resume(self.reader, self.limits, params)

    def _register(self, params: RegisterParams) -> Rules:
        others = [(other.guard, other.ledger) for other in self._others()]
        return methods.privacy.register(
            self.guard, self.workspace, self.store, self.ledger, others, params
        )
