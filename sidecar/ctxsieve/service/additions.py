"""What a bundle adds to a history: memory at its start, and files or old fragments at its end."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ctxsieve.core import jsontext
from ctxsieve.core.actions import Action, Verb
from ctxsieve.core.encoding import decode
from ctxsieve.core.errors import InputError, LimitError
from ctxsieve.core.history.first_sight import fitted
from ctxsieve.core.history.history import History
from ctxsieve.core.markers import marker
from ctxsieve.core.privacy.redactor import Finding, Redactor
from ctxsieve.core.retrieval import rank
from ctxsieve.core.size import measure
from ctxsieve.core.transcript import Kind, Part, Role

LARGEST_FILE = 32 << 20
_FRAGMENTS, _FRAGMENT_TOKENS = 4, 1000


def open_with(history: History, text: str) -> None:
    """After the system messages, which are the more stable."""
    spoken = (i for i, entry in enumerate(history.entries) if entry.whole.role is Role.USER)
    index = next(spoken, None)
    if text and index is not None and not history.entries[index].whole.of(Kind.RESULT):
        history.reform(index, replace(history.entries[index].form, before=text))


def can_add(history: History) -> bool:
    """Nothing may stand between a call and its result, or after the start of a reply."""
    if not history.entries or history.entries[-1].whole.role is Role.ASSISTANT:
        return False
    return not history.steps or history.steps[-1].complete


def old_fragments(history: History, goal: str, room: int | None) -> str:
    """What bears on `goal` among the results that are no longer in context whole."""
    cut = [
        (part, history.calls_of(index).get(part.call_id))
        for index, entry in enumerate(history.entries)
        if any(cut.handle for cut in entry.form.cuts) or entry.form.folded
        for part in entry.whole.of(Kind.RESULT)
    ]
    fragments = rank(goal, [part.text for part, _ in cut], 3 * _FRAGMENTS) if cut else []
    if not fragments:
        return ""
    forms = (entry.form for entry in history.entries)
    context = "\n".join(text for form in forms for text in (*form.texts, form.after) if text)
    room = _FRAGMENT_TOKENS if room is None else min(room, _FRAGMENT_TOKENS)
    chosen: list[str] = []
    for fragment in fragments:
        if fragment.score < fragments[0].score / 2 or fragment.text in context:
            continue
        part, call = cut[fragment.index]
        where = f"lines {fragment.start}-{fragment.end} of an earlier result bear on the goal"
        text = f"{marker(where, history.keep(part.text, call))}\n{fragment.text}"
        if len(chosen) < _FRAGMENTS and measure(text) <= room:
            chosen.append(text)
            room -= measure(text)
    return "\n\n".join(chosen)


def read_files(
    names: Sequence[str], roots: Sequence[Path], redactor: Redactor
) -> tuple[list[tuple[str, str]], list[Finding]]:
    """Each file's name and text, both redacted."""
    files: list[tuple[str, str]] = []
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
        files.append((redactor.text(shown).text, redacted.text))
        findings += redacted.findings
    return list(dict.fromkeys(files)), findings


def file_excerpts(
    history: History, files: Sequence[tuple[str, str]], goal: str, room: int | None
) -> str:
    """Small files stay whole, and the large ones share what is left of `room`."""
    added = [entry.form.after for entry in history.entries if entry.form.after]
    blocks: dict[tuple[str, str], str] = {}
    for done, (name, text) in enumerate(sorted(files, key=lambda file: len(file[1]))):
        block = _block(name, text)
        if room is not None:
            portion = room // (len(files) - done)
            call = Part(Kind.CALL, jsontext.dumps({"path": name}), tool="read")
            if measure(block) > portion and (handle := history.keep(text, call)):
                action = Action(Verb.READ, reads=(name,))
                short = fitted(text, action, handle, goal, portion - measure(_block(name, "")))
                block = _block(name, short.text if short else text)
            room -= measure(block)
        heading = _block(name, "").partition("\n")[0]
        latest = next((after for after in reversed(added) if heading in after), "")
        blocks[name, text] = "" if block in latest else block
    return "\n\n".join(filter(None, (blocks[file] for file in files)))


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
