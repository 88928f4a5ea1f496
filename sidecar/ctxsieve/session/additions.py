"""What a bundle adds to a history: memory at its start, and files or old fragments at its end."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ctxsieve.actions import action_of
from ctxsieve.errors import InputError, LimitError
from ctxsieve.privacy.redact import Finding, Redactor
from ctxsieve.session.first_sight import fitted
from ctxsieve.session.state import SessionState
from ctxsieve.text import jsontext
from ctxsieve.text.encoding import decode
from ctxsieve.text.markers import marker
from ctxsieve.text.retrieval import rank
from ctxsieve.text.size import estimate_tokens
from ctxsieve.transcript import Kind, Part, Role

LARGEST_FILE = 32 << 20
_FRAGMENTS, _FRAGMENT_TOKENS, _MARKER_TOKENS = 4, 1000, 35


class File(NamedTuple):
    name: str  # relative to its root
    path: str
    text: str


def open_with(state: SessionState, text: str) -> None:
    """After the system messages, which are the more stable."""
    spoken = (i for i, message in enumerate(state.messages) if message.whole.role is Role.USER)
    index = next(spoken, None)
    if text and index is not None and not state.messages[index].whole.of(Kind.RESULT):
        state.set_view(index, replace(state.messages[index].view, before=text))


def can_add(state: SessionState) -> bool:
    """Nothing may stand between a call and its result, or after the start of a reply."""
    if not state.messages or state.messages[-1].whole.role is Role.ASSISTANT:
        return False
    return not state.steps or state.steps[-1].complete


def add_fragments(state: SessionState, goal: str, room: int | None) -> None:
    """What bears on `goal` among the results that are no longer in context whole."""
    cut = [
        (part, message.calls.get(part.call_id))
        for message in state.messages
        if any(cut.handle for cut in message.view.cuts) or message.view.folded
        for part in message.whole.of(Kind.RESULT)
    ]
    fragments = rank(goal, [part.text for part, _ in cut], 3 * _FRAGMENTS) if cut else []
    if not fragments:
        return
    views = (message.view for message in state.messages)
    context = "\n".join(text for view in views for text in (*view.texts, view.after) if text)
    room = _FRAGMENT_TOKENS if room is None else min(room, _FRAGMENT_TOKENS)
    chosen = 0
    for fragment in fragments:
        size = estimate_tokens(fragment.text) + _MARKER_TOKENS
        if fragment.score < fragments[0].score / 2 or fragment.text in context or size > room:
            continue
        part, call = cut[fragment.index]
        handle = state.keep.always(part.text, call)
        where = f"lines {fragment.start}-{fragment.end} of an earlier result bear on the goal"
        _add_after(state, "result", f"{marker(where, handle)}\n{fragment.text}", handle)
        room, chosen = room - size, chosen + 1
        if chosen == _FRAGMENTS:
            return


def read_files(
    names: Sequence[str], roots: Sequence[Path], redactor: Redactor
) -> tuple[list[File], list[Finding]]:
    """The files, redacted."""
    files: list[File] = []
    findings: list[Finding] = []
    for position, name in enumerate(names):
        path, shown = _locate(name, roots, f"files[{position}]")
        try:
            if path.stat().st_size > LARGEST_FILE:
                raise LimitError(f"files[{position}] is over {LARGEST_FILE >> 20} MB")
            text = decode(path.read_bytes())
        except OSError as error:
            raise InputError(f"files[{position}] cannot be read: {error.strerror}") from None
        binary = "\0" in text[:8000]
        redacted = redactor.file(str(path), marker("a binary file", None) if binary else text)
        shown, whole = redactor.text(shown).text, redactor.text(str(path)).text
        files.append(File(shown, whole, redacted.text))
        findings += redacted.findings
    return list(dict.fromkeys(files)), findings


def not_in_context(state: SessionState, files: Sequence[File]) -> list[tuple[File, str]]:
    """The files, with their handles, whose present text no earlier request has added."""
    views = (message.view for message in state.messages) if files else ()
    latest = dict(quote for view in views if view.after for quote in view.quoted)
    kept = ((file, state.keep.always(file.text, _reading(file))) for file in files)
    return [(file, handle) for file, handle in kept if latest.get(f"file {file.name}") != handle]


def add_files(
    state: SessionState, files: Sequence[tuple[File, str]], goal: str, room: int | None
) -> None:
    """Small files stay whole, and the large ones share what is left of `room`."""
    blocks: dict[File, str] = {}
    for done, (file, handle) in enumerate(sorted(files, key=lambda pair: len(pair[0].text))):
        block = _block(file.name, file.text)
        if room is not None:
            portion = room // (len(files) - done)
            if estimate_tokens(block) > portion and state.keep.can_recall:
                for_text = portion - estimate_tokens(_block(file.name, ""))
                short = fitted(file.text, action_of(_reading(file)), handle, goal, for_text)
                block = _block(file.name, short.text if short else file.text)
            room -= estimate_tokens(block)
        blocks[file] = block
    for file, handle in files:
        _add_after(state, f"file {file.name}", blocks[file], handle)


def _add_after(state: SessionState, name: str, text: str, handle: str) -> None:
    """Quote a kept text at the very end, where it leaves the cached prefix whole."""
    view = state.messages[-1].view
    after = "\n\n".join(filter(None, (view.after, text)))
    quoted = (*view.quoted, (name, handle))
    state.set_view(len(state.messages) - 1, replace(view, after=after, quoted=quoted))


def _reading(file: File) -> Part:
    return Part(Kind.CALL, jsontext.dumps({"path": file.path}), tool="read")


def _block(name: str, text: str) -> str:
    return f"<file path={jsontext.dumps(name)}>\n{text.removesuffix(chr(10))}\n</file>"


def _locate(name: str, roots: Sequence[Path], what: str) -> tuple[Path, str]:
    for root in roots if "\0" not in name else ():
        path = root / name
        real = path.resolve()
        if real.is_file() and any(real.is_relative_to(each.resolve()) for each in roots):
            inside = path.is_relative_to(root)
            if inside or root is roots[-1]:
                return path, (path.relative_to(root) if inside else path).as_posix()
    raise InputError(f"{what} is not a file in the workspace")
