"""The open documents. Each is analysed off the event loop, once its edits have paused."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from lsprotocol import types
from pygls.uris import to_fs_path

from ctxsieve.editor.document import RULE_FILES, Analyser, DocumentAnalysis, is_same_file
from ctxsieve.editor.sizes import LARGE, Meter
from ctxsieve.errors import ConfigError
from ctxsieve.lsp.editor.diagnostics import Note, broken_rules, failure, notes
from ctxsieve.lsp.editor.options import Options
from ctxsieve.lsp.editor.snapshot import Columns, Snapshot
from ctxsieve.lsp.errors import describe
from ctxsieve.lsp.scheduler import Scheduler
from ctxsieve.text.outline import split_lines

PAUSE_SECONDS = 0.15
_LARGE_PAUSE_SECONDS = 1.0


@dataclass(frozen=True)
class Peer:
    """The editor at the other end."""

    capabilities: types.ClientCapabilities
    encoding: str  # of its positions
    notify: Callable[[str, object], object]
    request: Callable[[str, object], Future[Any]]


@dataclass(frozen=True)
class Reading:
    """One version of a document, with all that was found in it."""

    page: Snapshot
    analysis: DocumentAnalysis
    notes: list[Note]


@dataclass
class _Document:
    uri: str
    version: int
    page: Snapshot
    meter: Meter
    large: bool = False
    wanted: asyncio.Event = field(default_factory=asyncio.Event)  # a request cuts the pause short
    reading: asyncio.Task[Reading | None] = field(init=False)


class Documents:
    def __init__(self, peer: Peer, scheduler: Scheduler, analyser: Analyser) -> None:
        self.options = Options()
        self._peer, self._scheduler, self._analyser = peer, scheduler, analyser
        self._client = peer.capabilities.workspace or types.WorkspaceClientCapabilities()
        self._open: dict[str, _Document] = {}
        self._epoch: str | None = None
        self._watching = False

    def open(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if replaced := self._open.get(item.uri):
            replaced.reading.cancel()
        page = Snapshot(split_lines(item.text), Columns(self._peer.encoding))
        meter = Meter(self._analyser.counter)
        document = self._open[item.uri] = _Document(item.uri, item.version, page, meter)
        document.reading = asyncio.create_task(self._read(document, 0))
        self._watch()

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self._open.get(params.text_document.uri):
            document.version = params.text_document.version
            document.page = document.page.edited(params.content_changes)
            self._reread(document, _LARGE_PAUSE_SECONDS if document.large else PAUSE_SECONDS)

    def saved(self, params: types.DidSaveTextDocumentParams) -> None:
        """It may be a rule file or a private one, and not every client reports file changes."""
        if document := self._open.get(params.text_document.uri):
            self._reread(document, 0)

    def close(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self._open.pop(params.text_document.uri, None):
            document.reading.cancel()
            self._publish(document, [])

    def refresh(self, but: _Document | None = None) -> None:
        """The rules or the settings have changed."""
        for document in self._open.values():
            if document is not but:
                self._reread(document, 0)
        if self._open and self._client.inlay_hint and self._client.inlay_hint.refresh_support:
            self._peer.request(types.WORKSPACE_INLAY_HINT_REFRESH, None)

    async def reading(self, uri: str) -> Reading | None:
        """Of the newest version; None when the document is closed or cannot be analysed."""
        while document := self._open.get(uri):
            task = document.reading
            if not document.large:
                document.wanted.set()
            await asyncio.wait([task])
            if task is document.reading and not task.cancelled():
                return task.result()
        return None

    def _reread(self, document: _Document, pause: float) -> None:
        document.reading.cancel()
        document.wanted.clear()
        document.reading = asyncio.create_task(self._read(document, pause))

    async def _read(self, document: _Document, pause: float) -> Reading | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(pause):
                await document.wanted.wait()
        page, model, path = document.page, self.options.model, path_of(document.uri)

        def work() -> Reading:
            text = "".join(page.lines)
            document.large = len(text) > LARGE
            analysis = self._analyser.analyse(document.meter, path, text, page.lines, model)
            return Reading(page, analysis, notes(page, analysis))

        try:
            reading = await self._scheduler.run(work, lane=("document", document.uri))
        except Exception as error:  # silence would read as "nothing to redact"
            self._publish(document, [_failure(page, path, error)])
            if isinstance(error, ConfigError):
                self._note_epoch(str(error), document)
            return None
        self._publish(document, [note.diagnostic for note in reading.notes])
        self._note_epoch(reading.analysis.epoch, document)
        return reading

    def _note_epoch(self, epoch: str, reader: _Document) -> None:
        """When one document finds that the rules have changed, the others are stale."""
        earlier, self._epoch = self._epoch, epoch
        if earlier not in (None, epoch):
            self.refresh(but=reader)

    def _publish(self, document: _Document, diagnostics: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(document.uri, diagnostics, document.version)
        self._peer.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def _watch(self) -> None:
        watching = self._client.did_change_watched_files
        if self._watching or not (watching and watching.dynamic_registration):
            return
        self._watching = True
        method = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
        files = types.DidChangeWatchedFilesRegistrationOptions(
            [types.FileSystemWatcher(RULE_FILES)]
        )
        params = types.RegistrationParams([types.Registration("rules", method, files)])
        self._peer.request(types.CLIENT_REGISTER_CAPABILITY, params)


def _failure(page: Snapshot, path: Path | None, error: Exception) -> types.Diagnostic:
    if isinstance(error, ConfigError) and error.line and is_same_file(error.file, path):
        return broken_rules(
            page, str(error).removeprefix(f"{error.file}, line {error.line}: "), error.line
        )
    return failure(page, describe(error)[1])


def path_of(uri: str) -> Path | None:
    """None for a document that is not on disk."""
    path = to_fs_path(uri) if urlsplit(uri).scheme == "file" else None
    return Path(path) if path else None
