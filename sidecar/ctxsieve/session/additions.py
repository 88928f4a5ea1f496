"""What a bundle adds to a history: memory at its start, and files or old fragments at its end."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ctxsieve.actions import action_of
from ctxsieve.errors import InputError, LimitError
from ctxsieve.privacy.redact import Finding, Redactor
from ctxsieve.session.first_sight import fitted
from ctxsieve.session.history import History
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


def open_with(history: History, text: str) -> None:
    """After the system messages, which are the more stable."""
    spoken = (i for i, entry in enumerate(history.entries) if entry.whole.role is Role.USER)
    index = next(spoken, None)
    if text and index is not None and not history.entries[index].whole.of(Kind.RESULT):
        history.set_view(index, replace(history.entries[index].form, before=text))


def can_add(history: History) -> bool:
    """Nothing may stand between a call and its result, or after the start of a reply."""
    if not history.entries or history.entries[-1].whole.role is Role.ASSISTANT:
        return False
    return not history.steps or history.steps[-1].complete


def add_fragments(history: History, goal: str, room: int | None) -> None:
    """What bears on `goal` among the results that are no longer in context whole."""
    cut = [
        (part, history.calls_of(index).get(part.call_id))
        for index, entry in enumerate(history.entries)
        if any(cut.handle for cut in entry.form.cuts) or entry.form.folded
        for part in entry.whole.of(Kind.RESULT)
    ]
    fragments = rank(goal, [part.text for part, _ in cut], 3 * _FRAGMENTS) if cut else []
    if not fragments:
        return
    forms = (entry.form for entry in history.entries)
    context = "\n".join(text for form in forms for text in (*form.texts, form.after) if text)
    room = _FRAGMENT_TOKENS if room is None else min(room, _FRAGMENT_TOKENS)
    chosen = 0
    for fragment in fragments:
        size = estimate_tokens(fragment.text) + _MARKER_TOKENS
        if fragment.score < fragments[0].score / 2 or fragment.text in context or size > room:
            continue
        part, call = cut[fragment.index]
        handle = history.keep.always(part.text, call)
        where = f"lines {fragment.start}-{fragment.end} of an earlier result bear on the goal"
        history.add_after("result", f"{marker(where, handle)}\n{fragment.text}", handle)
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


def not_in_context(history: History, files: Sequence[File]) -> list[tuple[File, str]]:
    """The files, with their handles, whose present text no earlier request has added."""
    forms = (entry.form for entry in history.entries) if files else ()
    latest = dict(quote for form in forms if form.after for quote in form.quoted)
    kept = ((file, history.keep.always(file.text, _reading(file))) for file in files)
    return [(file, handle) for file, handle in kept if latest.get(f"file {file.name}") != handle]


def add_files(
    history: History, files: Sequence[tuple[File, str]], goal: str, room: int | None
) -> None:
    """Small files stay whole, and the large ones share what is left of `room`."""
    blocks: dict[File, str] = {}
    for done, (file, handle) in enumerate(sorted(files, key=lambda pair: len(pair[0].text))):
        block = _block(file.name, file.text)
        if room is not None:
            portion = room // (len(files) - done)
            if estimate_tokens(block) > portion and history.keep.handle(file.text):
                for_text = portion - estimate_tokens(_block(file.name, ""))
                short = fitted(file.text, action_of(_reading(file)), handle, goal, for_text)
                block = _block(file.name, short.text if short else file.text)
            room -= estimate_tokens(block)
        blocks[file] = block
    for file, handle in files:
        history.add_after(f"file {file.name}", blocks[file], handle)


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
