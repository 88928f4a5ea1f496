"""What `ctxsieve doctor` checks. Each check does the real thing, and says what it found."""

import os
import platform
import secrets
import sqlite3
import stat
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import import_module
from typing import Literal, NamedTuple

from ctxsieve import __version__
from ctxsieve.cli.origins import origins
from ctxsieve.client import Client, SidecarError
from ctxsieve.cost.counting import Counter
from ctxsieve.cost.pricing import Pricing
from ctxsieve.errors import ConfigError, SieveError
from ctxsieve.rpc import Call
from ctxsieve.store import FORMAT_VERSION, Store
from ctxsieve.telemetry import export
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.policy import policy_file
from ctxsieve_protocol import WIRE_VERSION
from ctxsieve_protocol.base import NoParams
from ctxsieve_protocol.privacy import LIST_RULES, REDACT, RedactParams

Status = Literal["ok", "note", "fail"]
Outcomes = Iterator[tuple[Status, str]]

# These have compiled parts, and are otherwise loaded only when first needed.
_NATIVE = ("re2", "tiktoken", "html_to_markdown", "watchfiles", "aiohttp", "zstandard")


class Diagnosis(NamedTuple):
    status: Status
    name: str
    detail: str


def run_checks(
    workspace: Workspace, call: Call, store: Callable[[], Store], counter: Counter, pricing: Pricing
) -> Iterator[Diagnosis]:
    """`store` is opened here, since it may fail to open."""
    probes: dict[str, Callable[[], Outcomes]] = {
        "installation": _installation,
        "server": lambda: _server(workspace),
        "store": lambda: _store(store()),
        "policy": lambda: _policy(workspace),
        "settings": lambda: _settings(workspace, pricing),
        "rules": lambda: _rules(workspace, call),
        "redaction": lambda: _redaction(call),
        "telemetry": lambda: _telemetry(workspace),
        "vocabulary": lambda: _vocabulary(counter),
    }
    for name, probe in probes.items():
        try:
            yield from (Diagnosis(status, name, detail) for status, detail in probe())
        except (SieveError, SidecarError, ImportError, sqlite3.Error) as error:
            yield Diagnosis("fail", name, str(error))


def _installation() -> Outcomes:
    for name in _NATIVE:
        import_module(name)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create virtual table probe using fts5(text)")
    yield "ok", f"ctxsieve {__version__} on Python {platform.python_version()}"


def _server(workspace: Workspace) -> Outcomes:
    with Client(workspace.roots[0]):
        yield "ok", f"starts, and speaks wire version {WIRE_VERSION}"


def _store(store: Store) -> Outcomes:
    set_aside = store.check()
    with store.transaction():
        store.put("doctor", True)
        store.delete("doctor")
    size = sum(path.stat().st_size for path in store.folder.rglob("*") if path.is_file())
    yield "ok", f"{store.folder} (format {FORMAT_VERSION}, {size / 1e6:.1f} MB)"
    for folder in set_aside:
        advice = "It still holds its sessions' redacted text; delete it when you do not need it"
        yield "note", f"{folder} was damaged and is set aside. {advice}"


def _policy(workspace: Workspace) -> Outcomes:
    file = policy_file()
    try:
        workspace.settings()
    except ConfigError as error:
        if str(file) in str(error):
            yield "fail", "broken, so nothing is sent until an administrator mends it"
            return
    if not file.exists():
        yield "ok", f"none at {file}"
        return
    yield "ok", str(file)
    for path in (file, file.parent) if os.name == "posix" else ():
        if path.stat().st_uid != 0 or path.stat().st_mode & stat.S_IWOTH:
            yield "note", f"{path} can be changed by others than root"


def _settings(workspace: Workspace, pricing: Pricing) -> Outcomes:
    model = workspace.settings().model
    stated = list(origins(workspace))
    yield from (("ok" if holds else "note", said) for holds, said in stated)
    yield "ok", "the defaults for all else" if stated else "the defaults"
    limits = any(cap is not None for _, cap in workspace.settings().limits)
    if model and (price := pricing.price(model)) is None:
        unenforced = ", so no limit can be enforced for it" if limits else ""
        yield "note", f"{model} is unpriced{unenforced}: add it under [prices]"
    elif model and price and price.estimated_from:
        yield "note", f"{model} has no listed price: it is estimated from {price.estimated_from}"


def _rules(workspace: Workspace, call: Call) -> Outcomes:
    rules = call(LIST_RULES, NoParams())
    own = sum(rule.file is not None for rule in rules.paths)
    counts = f"{own} own and {len(rules.paths) - own} built-in paths, {len(rules.env)} variables"
    yield "ok", f"{counts} in {workspace.roots[0]}"
    for alert in rules.alerts:
        yield "note", alert.message


def _redaction(call: Call) -> Outcomes:
    made_up = "ghp_" + secrets.token_urlsafe(64).replace("-", "").replace("_", "")[:36]
    if made_up in call(REDACT, RedactParams(text=f"token {made_up}")).text:
        yield "fail", "a made-up token was let through"
    else:
        yield "ok", "a made-up token is withheld"


def _telemetry(workspace: Workspace) -> Outcomes:
    settings = workspace.settings().telemetry
    if settings.endpoint:
        export.check(settings)
        yield "ok", f"{settings.endpoint} takes the counters"
    else:
        yield "ok", "off"


def _vocabulary(counter: Counter) -> Outcomes:
    if counter.ready:
        yield "ok", str(counter.folder)
    else:
        remedy = "It downloads in the background unless CTXSIEVE_OFFLINE is set"
        yield "note", f"not in {counter.folder}, so counts are estimates (~). {remedy}"
