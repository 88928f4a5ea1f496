"""pytest's long tracebacks, which print the whole source of every frame."""

from collections.abc import Iterator

from ctxsieve.compaction.draft import Draft, Line
from ctxsieve.compaction.fit import gap
from ctxsieve.compaction.tracebacks import Frame, Trimmer
from ctxsieve.text.patterns import lazy_regex

_TITLE = lazy_regex(r"_+ .*[^_ ].* _+\r?$")
_BETWEEN = lazy_regex(r"(?:_ ){10,}")
_PLACE = lazy_regex(r"(\S+\.py:\d+): ?(?:\w*|in \S+)\r?$")
_DEF = lazy_regex(r" +(?:async )?def ")
_CONTEXT = 8  # lines of source that stay above the one that failed
_CROWDED = 5000  # characters of a result, past which source is cut


def shorten(draft: Draft) -> None:
    if not draft.handle or "\nE " not in draft.body:
        return
    texts, trimmer = draft.texts, Trimmer()
    for stack in _stacks(texts):
        for frame in trimmer.trim(stack[::-1], draft.lines):
            _trim_source(draft, frame, trimmer)
    trimmer.apply(draft)


def _stacks(texts: list[str]) -> Iterator[list[Frame]]:
    """A long frame ends with its place. A short one opens with it, and has a line of code."""
    frames: list[Frame] = []
    start = None
    for index, text in enumerate([*texts, "_ end _"]):
        ends_stack = _TITLE.match(text) or text.startswith(("During handling", "The above exc"))
        if ends_stack or text.startswith(("----", "====")):
            if frames and any(texts[n].startswith("E ") for n in frames[-1].lines):
                yield frames
            frames, start = [], index + 1 if ends_stack else None
        elif start is not None and (place := _PLACE.match(text)):
            if ": in " not in text:
                frames.append(Frame(place[1], range(start, index + 1)))
            else:
                end = index + 1
                while end < len(texts) and texts[end].startswith("    "):
                    end += 1
                frames.append(Frame(place[1], range(min(start, index), end)))
            start = frames[-1].lines.stop


def _trim_source(draft: Draft, frame: Frame, trimmer: Trimmer) -> None:
    lines = draft.lines
    texts = {index: lines[index].text for index in frame.lines}
    failing = next((index for index, text in texts.items() if text.startswith(">")), None)
    for index, text in texts.items():
        if _BETWEEN.match(text):
            trimmer.replaced[index] = Line("_ _ _", lines[index].at)
        lines[index].is_frame = failing is None or index == failing or bool(_PLACE.match(text))
    definition = next((index for index, text in texts.items() if _DEF.match(text)), None)
    if failing is None or definition is None or definition > failing:
        return
    table = (n for n in range(frame.lines.start, definition) if ".parametrize(" in texts[n])
    if (first := next(table, None)) is not None:  # the arguments above it say which case failed
        trimmer.drop(range(first, definition), "parametrize line")
    far = range(definition + 1, failing - (2 if frame.is_library else _CONTEXT))
    if len(far) > 3 and (frame.is_library or draft.size > _CROWDED):
        trimmer.drop(far, "source line")
        trimmer.replaced[far.start] = gap(lines[far.start].at, len(far))
