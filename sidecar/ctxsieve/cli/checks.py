"""What `ctxsieve doctor` checks. Each check does the real thing, and says what it found."""

import platform
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from ctxsieve import __version__
from ctxsieve.client import Client, SidecarError
from ctxsieve.errors import SieveError
from ctxsieve.service import Service
from ctxsieve.store import FORMAT_VERSION
from ctxsieve.workspace.settings import WORKSPACE_FILE, user_file
from ctxsieve_protocol import WIRE_VERSION
from ctxsieve_protocol.base import NoParams
from ctxsieve_protocol.privacy import LIST_RULES, REDACT, RedactParams

Status = Literal["ok", "note", "fail"]
Outcomes = Iterator[tuple[Status, str]]

# These have compiled parts, and are otherwise loaded only when first needed.
_NATIVE = ("re2", "tiktoken", "html_to_markdown", "watchfiles", "aiohttp", "zstandard")


@dataclass(frozen=True)
class Check:
    status: Status
    name: str
    detail: str


def run_checks(service: Service, agent: str | None) -> list[Check]:
    checks: list[Check] = []
    for name, check in _CHECKS.items():
        try:
            checks.extend(Check(status, name, detail) for status, detail in check(service))
        except (SieveError, SidecarError, ImportError, sqlite3.Error) as error:
            checks.append(Check("fail", name, str(error)))
    if agent:
        from ctxsieve.proxy.canary import check_agent

        checks += [Check("ok" if c.ok else "fail", c.name, c.detail) for c in check_agent(agent)]
    return checks


def _installation(service: Service) -> Outcomes:
    for name in _NATIVE:
        import_module(name)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create virtual table probe using fts5(text)")
    yield "ok", f"ctxsieve {__version__} on Python {platform.python_version()}"


def _server(service: Service) -> Outcomes:
    with Client(service.workspace.roots[0]):
        yield "ok", f"starts, and speaks wire version {WIRE_VERSION}"


def _store(service: Service) -> Outcomes:
    store = service.store
    set_aside = store.check()
    with store.transaction():
        store.put("doctor", True)
        store.delete("doctor")
    size = sum(path.stat().st_size for path in store.folder.rglob("*") if path.is_file())
    yield "ok", f"{store.folder} (format {FORMAT_VERSION}, {size / 1e6:.1f} MB)"
    for folder in set_aside:
        advice = "It still holds its sessions' redacted text; delete it when you do not need it"
        yield "note", f"{folder} was damaged and is set aside. {advice}"


def _settings(service: Service) -> Outcomes:
    model = service.workspace.settings().model
    files = (user_file(service.workspace.environ), service.workspace.roots[0] / WORKSPACE_FILE)
    yield "ok", ", ".join(str(file) for file in files if file.exists()) or "the defaults"
    if model and service.pricing.price(model) is None:
        yield "note", f"{model} is unpriced: add it under [prices]"


def _rules(service: Service) -> Outcomes:
    rules = service.call(LIST_RULES, NoParams())
    own = sum(rule.file is not None for rule in rules.paths)
    counts = f"{own} own and {len(rules.paths) - own} built-in paths, {len(rules.env)} variables"
    yield "ok", f"{counts} in {service.workspace.roots[0]}"
    for alert in rules.alerts:
        yield "note", alert.message


def _redaction(service: Service) -> Outcomes:
    made_up = "ghp_" + secrets.token_urlsafe(64).replace("-", "").replace("_", "")[:36]
    if made_up in service.call(REDACT, RedactParams(text=f"token {made_up}")).text:
        yield "fail", "a made-up token was let through"
    else:
        yield "ok", "a made-up token is withheld"


def _vocabulary(service: Service) -> Outcomes:
    if service.counter.ready:
        yield "ok", str(service.counter.folder)
    else:
        yield (
            "note",
            f"not in {service.counter.folder}, so counts are estimates (~). It downloads in the "
            "background unless CTXSIEVE_OFFLINE is set",
        )


_CHECKS: dict[str, Callable[[Service], Outcomes]] = {
    "installation": _installation,
    "server": _server,
    "store": _store,
    "settings": _settings,
    "rules": _rules,
    "redaction": _redaction,
    "vocabulary": _vocabulary,
}
