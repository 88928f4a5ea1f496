"""The only place that composes the engine, so that every front end behaves alike."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ctxsieve.service.conversations import Conversations
from ctxsieve.service.counting import Counter
from ctxsieve.service.handles import Handles
from ctxsieve.service.ledger import Ledger
from ctxsieve.service.methods import handler
from ctxsieve.service.pricing import Pricing
from ctxsieve.service.privacy import Guard
from ctxsieve.service.session_reader import SessionReader
from ctxsieve.store import Store
from ctxsieve.store.keys import WorkspaceKeys
from ctxsieve.workspace.settings import Settings, find_root, load_settings, state_folder
from ctxsieve_protocol.base import Method, P, R
from ctxsieve_protocol.context import SessionAlert


class Service:
    """One workspace. Safe to call from several threads; the first root names the workspace."""

    def __init__(self, roots: Sequence[Path] = (), environ: Mapping[str, str] = os.environ) -> None:
        self.roots = tuple(root.absolute() for root in roots) or (find_root(Path.cwd()),)
        self.environ = environ
        self.home = state_folder(environ)
        self.counter = Counter(self.home, environ)
        self.pricing = Pricing(self.settings)
        self.handles = Handles(self)
        self.conversations = Conversations(self)
        self.ledger = Ledger(self)
        self.reader = SessionReader(self)
        self.alert_listeners: list[Callable[[SessionAlert], None]] = []

    def call(self, method: Method[P, R], params: P) -> R:
        result: R = handler(method.name)(self, params)
        return result

    def settings(self) -> Settings:
        """As they are on disk now."""
        return load_settings(self.roots, self.environ)

    @cached_property
    def store(self) -> Store:
        return Store(self.home / "store")

    @cached_property
    def keys(self) -> WorkspaceKeys:
        return WorkspaceKeys(self.store, os.path.normcase(self.roots[0].resolve()))

    @cached_property
    def guard(self) -> Guard:
        return Guard(self)
