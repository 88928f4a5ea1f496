"""Tracebacks: the project's own frames all stay, once; of a library's, only the innermost."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ctxsieve.compaction.draft import Draft, Line, counted, size_of
from ctxsieve.text.markers import marker
from ctxsieve.text.patterns import lazy_regex

_PYTHON = lazy_regex(r'[ |]*File "[^"]+", line \d|\S+\.py:\d+: in ')  # Python's way, and pytest's
_GO_PLACE = lazy_regex(r"\t\S+\.go:\d+")
# The others name the innermost frame first, in one line.
_FRAME = lazy_regex(
    r"\s+(?:at|❯) \S.*(?::(?:line )?\d+|\))(?: ~?\[.*\]| \{)?\r?$"  # JavaScript, the JVM, .NET
    r"|\s+(?:# |from )\S+:\d+:in "  # Ruby
    r"|#\d+ +(?:\S+\(\d+\): |0x[0-9a-f]+ in )|[ │]*\S+\.php:\d+\r?$"  # PHP, gdb
    r"|\s+\d+: +\S*(?:::|_unwind)"  # Rust
)
_LIBRARY = lazy_regex(
    r"(?:site|dist)-packages|[/\\]lib[/\\]python|<frozen |node_modules[/\\]|[ (]node:"
    r"|\(<anonymous>\)|/rustc/|/\.cargo/registry/|/gems/|/lib/ruby/|[/\\]vendor[/\\]|/usr/share/php/"
    r"|/pkg/mod/|/go[\w.-]*/src/(?:runtime|testing|reflect|net)/"
    r"|^\s+\d+: +(?:<?(?:core|std|alloc|test)::|__rustc|rust_begin_unwind)"
    r"|^\s+at (?:app//)?(?:(?:javax?|jdk|sun|kotlinx?|scala|junit|worker|System|Microsoft|Xunit"
    r"|NUnit|org\.(?:junit|gradle|apache|springframework|hibernate|mockito|opentest4j))\.)"
)
_WORTHWHILE = 300  # characters saved


@dataclass(frozen=True, slots=True)
class Frame:
    place: str
    lines: range

    @property
    def is_library(self) -> bool:
        return bool(_LIBRARY.search(self.place))


class Trimmer:
    """Decides the frames of one traceback after another, and remembers those that it has shown."""

    def __init__(self) -> None:
        self.replaced: dict[int, Line | None] = {}
        self.cuts: Counter[str] = Counter()
        self._shown: set[tuple[str, ...]] = set()

    def trim(self, stack: list[Frame], lines: list[Line]) -> list[Frame]:
        """Returns the frames that stay. `stack` has the innermost first, which always does."""
        own = [stack[0], *(frame for frame in stack[1:] if not frame.is_library)]
        for frame in stack[1:]:
            if frame.is_library:
                self.drop(frame.lines, "library stack line")
        places = tuple(frame.place.strip(" |\t\r") for frame in own[:200])
        chains = [places[:length] for length in range(1, len(places) + 1)]
        repeats = own[1 : sum(chain in self._shown for chain in chains)]
        self._shown.update(chains)
        if sum(size_of(lines[f.lines.start : f.lines.stop]) for f in repeats) < 150:
            return own
        for frame in repeats:
            self.drop(frame.lines, "repeated stack line")
        first = min(frame.lines.start for frame in repeats)
        said = marker(f"{counted(len(repeats), 'frame')} as in a traceback above", None)
        self.replaced[first] = Line(said, lines[first].at, stands_for=1, is_frame=True)
        return [own[0], *own[1 + len(repeats) :]]

    def drop(self, indices: range, kind: str) -> None:
        self.replaced |= dict.fromkeys(indices)
        self.cuts[kind] += len(indices)

    def apply(self, draft: Draft) -> None:
        lines = [new for n, line in enumerate(draft.lines) if (new := self.replaced.get(n, line))]
        if draft.size - size_of(lines) >= _WORTHWHILE:
            for kind, count in (+self.cuts).items():
                draft.update(lines, "", counted(count, kind))


def shorten(draft: Draft) -> None:
    if not draft.handle:
        return
    trimmer = Trimmer()
    for stack in _stacks(draft.texts):
        for frame in trimmer.trim(stack, draft.lines):
            for index in frame.lines[:2]:  # the place and its line of code
                draft.lines[index].is_frame = True
    trimmer.apply(draft)


def is_library(path: str) -> bool:
    return bool(_LIBRARY.search(path))


def _stacks(texts: list[str]) -> Iterator[list[Frame]]:
    frames: list[Frame] = []
    index = 0
    while index <= len(texts):
        if index < len(texts) and (frame := _frame_at(texts, index)):
            frames.append(frame)
            index = frame.lines.stop
            continue
        if frames:
            yield frames[::-1] if _PYTHON.match(frames[0].place) else frames
        frames, index = [], index + 1


def _frame_at(texts: list[str], index: int) -> Frame | None:
    text, following = texts[index], "".join(texts[index + 1 : index + 2])
    if len(text) > 1000:
        return None
    if _PYTHON.match(text):
        margin = text[: len(text) - len(text.lstrip(" |"))]  # an ExceptionGroup draws bars
        end = index + 1
        while end < len(texts) and texts[end].startswith(f"{margin}  "):
            end += 1
        return Frame(text, range(index, end))
    if _GO_PLACE.match(following) and text.endswith(")"):
        return Frame(following.partition(" +0x")[0], range(index, index + 2))
    if _FRAME.match(text):
        has_place = "::" in text and following.lstrip().startswith("at ") and " at " not in text
        end = index + 2 if has_place else index + 1  # Rust gives the file on a line of its own
        return Frame(" ".join(texts[index:end]), range(index, end))
    return None
