import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from ctxsieve.cli import io
from ctxsieve.errors import InputError

if TYPE_CHECKING:
    from ctxsieve.agents.sources import Source
    from ctxsieve.audit.auditor import Audit, Progress
    from ctxsieve.audit.protection import Protection
    from ctxsieve.workspace import Workspace
    from ctxsieve_protocol.context import History
    from ctxsieve_protocol.ledger import LedgerEntry

# Hashes take a varying number of tokens, so two audits agree only with the same key.
_FIXED_KEY = bytes(32)
_VOCABULARY_WAIT = 30  # seconds


@click.command("audit")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--html", "page", metavar="FILE", help="Also write one self-contained page.")
@click.option("--all", "everything", is_flag=True, help="Analyse every session, however many.")
@click.option("--ledger", is_flag=True, help="Audit what went through ctxsieve in this workspace.")
@io.history_option
@io.json_option
def command(
    paths: tuple[str, ...],
    page: str | None,
    everything: bool,
    ledger: bool,
    history: "History | None",
    as_json: bool,
) -> None:
    """Show what an agent's runs cost, leaked and got wrong.

    Without a PATH, it finds the logs of the agents that ran in this workspace. A PATH is a log,
    a request body, a message list or a folder of them; `-` is stdin. Nothing is sent or stored.
    """
    from ctxsieve.agents.sources import LOG_SUFFIXES
    from ctxsieve.audit.auditor import ANALYSED_CHARACTERS
    from ctxsieve.audit.ledger import own_entries
    from ctxsieve.audit.protection import Protection
    from ctxsieve.cli.audit.page import render_page
    from ctxsieve.cli.audit.summary import print_summary
    from ctxsieve.privacy.placeholders import Vault

    if page and any(Path(page).resolve() == Path(path).resolve() for path in paths):
        raise InputError("--html names the page to write, but that file is one of the logs")
    if page and (page == "-" or page.lower().endswith((*LOG_SUFFIXES, ".db"))):
        raise InputError("--html names the page to write, such as audit.html; logs come after it")
    service = io.open_service()
    room = float("inf") if everything else ANALYSED_CHARACTERS
    entries = own_entries(service.workspace, service.call)
    sources = _sources(service.workspace, entries, paths, ledger)
    protection = Protection(entries, Vault(service.store.key).digest) if entries else None
    with _progress_bar() as progress:
        result = audit_logs(
            service.workspace, sources, history, protection, room=room, progress=progress
        )
    if page:
        try:
            Path(page).write_text(render_page(result), encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write {io.printable(page)}: {error.strerror}") from None
    if as_json:
        io.print_json(result.report)
    else:
        print_summary(io.console(), result.report, page)


def audit_logs(
    workspace: "Workspace",
    logs: "list[Source]",
    history: "History | None" = None,
    protection: "Protection | None" = None,
    **options: Any,
) -> "Audit":
    """Replays with the workspace's settings, over a store that is thrown away."""
    from ctxsieve.audit.analysis import Analyst
    from ctxsieve.audit.auditor import audit
    from ctxsieve.audit.protection import Protection
    from ctxsieve.audit.replay import replay
    from ctxsieve.audit.usage import Spending
    from ctxsieve.service import Service
    from ctxsieve.store import Store

    scratch, settings = Service(workspace.roots, workspace.environ), workspace.settings()
    scratch.counter.settle(_VOCABULARY_WAIT)
    spending = Spending(scratch.counter, scratch.pricing, settings.model)
    with TemporaryDirectory(prefix="ctxsieve-audit-", ignore_cleanup_errors=True) as folder:
        scratch.store = Store(Path(folder), key=_FIXED_KEY)
        with closing(scratch.store):
            scratch.guard.settle()  # or a thread would purge the folder while it is removed
            requests = partial(replay, scratch.pipeline, history=history or settings.history.mode)
            analyst = Analyst(
                spending,
                scratch.guard,
                requests,
                protection or Protection([], str),
                trims_tools=settings.prompt.unused_tools != "keep",
            )
            return audit(logs, analyst, **options)


def _sources(
    workspace: "Workspace", entries: "list[LedgerEntry]", paths: tuple[str, ...], ledger: bool
) -> "list[Source]":
    from ctxsieve.agents.discovery import discover
    from ctxsieve.agents.sources import from_bytes, from_paths
    from ctxsieve.audit.ledger import as_log

    sources = from_paths(Path(path).expanduser() for path in paths if path != "-")
    if "-" in paths:
        sources.append(from_bytes("stdin", io.read_bytes("-")))
    if ledger:
        sources += as_log(entries)
    if paths or ledger:
        missing = "no log in that folder" if paths else "this workspace's ledger is empty"
    else:
        # A proxied session is in both the ledger and its agent's log, so never take both unasked.
        sources = discover(workspace.roots, workspace.environ) or as_log(entries)
        missing = (
            f"found no Claude Code, Codex, OpenCode or Gemini CLI session that ran in "
            f"{workspace.roots[0]}. "
            "Run this in a project where you used one, or name a log: ctxsieve audit FILE"
        )
    if not sources:
        raise InputError(io.printable(missing))
    return sources


@contextmanager
def _progress_bar() -> "Iterator[Progress]":
    from rich.progress import Progress

    with Progress(
        console=io.console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("", total=1)
        # A task that once reached its total would count as finished in the next stage too.
        yield lambda stage, done: bar.update(task, description=stage, completed=min(done, 0.999))
