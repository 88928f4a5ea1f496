"""rustc and clippy: a lint that repeats is shown once in full, and then by its places."""

from ctxsieve.compaction.draft import Draft, counted
from ctxsieve.text.patterns import lazy_regex

_TITLE = lazy_regex(r"(?:warning|error): ")
_PLACE = lazy_regex(r" +--> (\S+:\d+:\d+)")
_REPEATS = 3


def shorten(draft: Draft) -> None:
    if not draft.handle or " --> " not in draft.body:
        return
    texts = [*draft.texts, ""]
    lints: dict[str, list[tuple[range, str]]] = {}
    for index, text in enumerate(texts):
        if _TITLE.match(text) and (place := _PLACE.match(texts[index + 1])):
            block = range(index, texts.index("", index) + 1)
            # An error of the compiler's has types and values of its own each time.
            if text.startswith("warning") or any("rust-clippy" in texts[n] for n in block):
                lints.setdefault(text, []).append((block, place[1]))
    gone: set[int] = set()
    repeats = 0
    for (first, _), *others in (found for found in lints.values() if len(found) >= _REPEATS):
        draft.lines[first[1]].text += f" (also at {' '.join(place for _, place in others)})"
        gone.update(index for block, _ in others for index in block)
        repeats += len(others)
    if gone:
        lines = [line for index, line in enumerate(draft.lines) if index not in gone]
        draft.update(lines, "diagnostics", f"the code of {counted(repeats, 'repeated lint')}")
