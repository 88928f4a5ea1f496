"""Which project's rules a request gets, as one proxy may serve agents in several."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from threading import Lock

from ctxsieve.privacy.environment import home_folder
from ctxsieve.privacy.rules.projects import stated_project
from ctxsieve.providers import parse_request
from ctxsieve.providers.provider import Provider
from ctxsieve.providers.wire import Json
from ctxsieve.proxy.engine import Engine, open_engine
from ctxsieve.transcript import Role
from ctxsieve_protocol.ledger import Totals

_OPENING = 8  # messages


class Projects:
    def __init__(self, own: Engine) -> None:
        self.own = own
        self._others: dict[Path, Engine] = {}
        self._lock = Lock()

    def engine_for(self, provider: Provider, body: Json) -> Engine:
        """Relative paths start in the project that the request names. The proxy's rules stay."""
        workspace = self.own.workspace
        stated = stated_project(_opening_texts(provider, body), home_folder(workspace.environ))
        if stated is None or workspace.roots[0].resolve().is_relative_to(stated.resolve()):
            return self.own
        if self.own.is_harness:
            self.own.follow(stated)
            return self.own
        with self._lock:
            if stated not in self._others:
                roots = (stated, *(root for root in workspace.roots if root != stated))
                self._others[stated] = open_engine(roots, workspace.environ)
                # For that agent's side requests, such as titles, which name no folder.
                self.own.follow(stated)
            return self._others[stated]

    def totals(self) -> dict[str, Totals]:
        engines = (self.own, *self._others.copy().values())
        return {name: totals for engine in engines for name, totals in engine.totals().items()}


def _opening_texts(provider: Provider, body: Json) -> Iterator[str]:
    """Not the results, since a file that was read may name any folder."""
    items = provider.items(body)
    if not isinstance(items, list):
        return
    first = body | {provider.messages_field: items[:_OPENING], "tools": []}
    request = parse_request(provider.format, first)
    yield request.preamble.text
    for message in takewhile(lambda it: it.role is not Role.ASSISTANT, request.messages):
        yield message.text
