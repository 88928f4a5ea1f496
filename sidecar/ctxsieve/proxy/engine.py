"""All that the proxy asks of the engine."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ctxsieve.privacy.redact import Redactor
from ctxsieve.privacy.replies import Restored
from ctxsieve.providers.wire import Json
from ctxsieve.rpc import Call
from ctxsieve.service import Service
from ctxsieve.session.conversations import Conversations
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Part
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.context import BundleParams
from ctxsieve_protocol.ledger import Totals


@dataclass(frozen=True, kw_only=True)
class Engine:
    workspace: Workspace
    call: Call
    redactor: Callable[[], Redactor]
    follow: Callable[[Path], object]  # another project, whose private files count from now on
    preview: Callable[[BundleParams], Json]
    without_rewrite: Callable[[BundleParams], Json | None]
    with_all_tools: Callable[[BundleParams], Json | None]
    keep_all_tools: Callable[[str], list[Alert]]
    restore: Callable[[str | None, Part], Restored]
    fingerprint: Callable[[str], str]
    totals: Callable[[], dict[str, Totals]]  # of each session in the ledger
    warm_up: Callable[[], None]  # loads what the first request would else wait for
    collect_daily: Callable[[], object]
    conversations: Conversations
    recalls_by_command: bool = False  # the user says that the agent's shell is on this machine
    is_harness: bool  # its one client has named the workspace, and listens to its alerts


def open_engine(roots: Sequence[Path] = (), environ: Mapping[str, str] = os.environ) -> Engine:
    return engine_of(Service(roots, environ))


def engine_of(service: Service, *, is_harness: bool = False) -> Engine:
    def warm_up() -> None:
        service.counter.count("ready")
        service.pricing.price("gpt-5")

    return Engine(
        workspace=service.workspace,
        call=service.call,
        redactor=service.guard.snapshot,
        follow=lambda folder: service.guard.snapshot([_working_in(folder)]),
        preview=service.pipeline.preview,
        without_rewrite=service.pipeline.without_rewrite,
        with_all_tools=service.pipeline.with_all_tools,
        keep_all_tools=service.pipeline.keep_all_tools,
        restore=service.replies.restore,
        fingerprint=service.store.fingerprint,
        totals=lambda: {summary.name: summary.totals for summary in service.ledger.sessions()},
        warm_up=warm_up,
        collect_daily=service.collect_daily,
        conversations=Conversations(service.store, service.keys),
        is_harness=is_harness,
    )


def _working_in(folder: Path) -> Part:
    return Part(Kind.CALL, jsontext.dumps({"command": "true", "cwd": str(folder)}), tool="shell")
