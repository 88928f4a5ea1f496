"""Fills a budget: the best passages, outlines of the next files, and a line that names the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ctxsieve.cancel import checkpoint
from ctxsieve.files.document import Document, excerpts, is_covered, outline, whole
from ctxsieve.files.passages import Passage, split
from ctxsieve.files.ranking import Ranker
from ctxsieve.text.file_kinds import is_log
from ctxsieve.text.markers import marker
from ctxsieve.text.retrieval import pieces
from ctxsieve.text.tokens import most_tokens

_OUTLINE_SHARE, _NAME_SHARE = 0.04, 0.015  # of the room
_LEAST_FOR_NAMES = 60  # tokens
_MOST_FOR_NAMES = 400
_MOST_HEADINGS = 8
_LARGEST_PASSAGE = 12_000  # characters; a longer function or section is shown in parts
_SAMPLE = 2000  # characters that tell how dense a file is
_DENSEST = 8  # characters in a token: what is longer than that for its room is not even measured
_RUN_TOKENS = 17  # for a gap's notice, and the range in the opening tag
_MOST_MISSES = 50  # passages in a row that do not fit
_SURE_PASSAGES, _SURE_SHARE = 3, 0.7
_ATTEMPTS = 8

Shown = Literal["whole", "excerpted", "outlined"]


class Block(NamedTuple):
    document: Document
    shown: Shown
    text: str


@dataclass(frozen=True, slots=True)
class Packed:
    blocks: list[Block]
    rest: list[str]  # the names of the files that have no block, the best first
    closing: str = ""  # the line that names them; empty where not even that fits

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, [*(block.text for block in self.blocks), self.closing]))


@dataclass(slots=True, eq=False)
class _File:
    document: Document
    handle: str | None
    lines: list[str]
    passages: list[tuple[float, Passage]]
    shown: set[int] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class Packer:
    ranker: Ranker
    documents: Sequence[Document]
    others: Sequence[str]  # the names of further files, the best first
    redact: Callable[[str], str]  # for those names
    handle: Callable[[str], str | None]  # of a text; None when the reader cannot recall

    def pack(self, room: int | None, count: Callable[[str], int]) -> Packed:
        """Within `room` tokens, both by the estimate and by `count`.

        The estimate errs on the high side, so `count` only decides for unusual text.
        """
        everything = Packed([Block(each, "whole", whole(each)) for each in self.documents], [])
        if room is None:
            return everything
        if not self.others and _fits(everything.text, room) and count(everything.text) <= room:
            return everything
        ranked = sorted(self.documents, key=lambda document: -document.odds)
        files = [self._scored(document, room) for document in ranked]
        passages, limit = self._ranked(files), float(room)
        for _ in range(_ATTEMPTS):
            packed = self._within(limit, files, passages)
            tokens = max(count(packed.text), most_tokens(packed.text))
            if tokens <= room:
                return packed
            limit = min(limit, most_tokens(packed.text)) * room / tokens * 0.98
        return Packed([], [*(each.name for each in self.documents), *self.others])

    def listing(self, rest: Sequence[str]) -> str:
        """What the closing line's handle recalls."""
        handles = {each.name: self.handle(each.text) for each in self.documents if each.chosen}
        rows = (f"{name}: recall {handles[name]}" if name in handles else name for name in rest)
        return self.redact("\n".join(rows))

    def _within(
        self, room: float, files: Sequence[_File], passages: Sequence[tuple[_File, Passage]]
    ) -> Packed:
        for_names = min(max(room * _NAME_SHARE, _LEAST_FOR_NAMES), _MOST_FOR_NAMES, room / 2)
        if len(files) + len(self.others) == 1:
            for_names = 0
        _choose(files, passages, room * (1 - _OUTLINE_SHARE) - for_names)
        blocks = [_block(file) for file in files if file.shown]
        left = room - sum(most_tokens(block.text) + 1 for block in blocks)
        rest = []
        for file in dict.fromkeys([*(file for file, _ in passages), *files]):
            if file.shown:
                continue
            matches = any(score for score, _ in file.passages)
            text = _outline(file) if matches or file.document.chosen or not passages else ""
            if text and (tokens := most_tokens(text) + 1) <= left - for_names:
                blocks.append(Block(file.document, "outlined", text))
                left -= tokens
            else:
                rest.append(file.document.name)
        rest += self.others
        return Packed(blocks, rest, self._closing(rest, min(left, _MOST_FOR_NAMES)))

    def _scored(self, document: Document, room: int) -> _File:
        checkpoint()
        largest = _largest_passage(document.text, room)
        lines = [line if len(line) <= largest else self._clipped(line) for line in document.lines]
        passages = split(document.name, lines, largest)
        scored = [(self.ranker.score_passage(lines, passage), passage) for passage in passages]
        if is_log(document.name):
            scored = [(s + self.ranker.score_failure(lines, each), each) for s, each in scored]
        return _File(document, self.handle(document.text), lines, scored)

    def _ranked(self, files: Sequence[_File]) -> list[tuple[_File, Passage]]:
        """The very best matches come first, whatever speaks against their files."""
        matches = [
            (score * self.ranker.prior(file.document.name), file, passage)
            for file in files
            if file.document.odds or file.document.chosen
            for score, passage in file.passages
        ]
        matches.sort(key=lambda each: -each[0])
        best_in: dict[_File, float] = {}
        for score, file, _ in matches:
            best_in.setdefault(file, score)
        best = max(best_in.values(), default=0) or 1

        def odds(match: tuple[float, _File, Passage]) -> float:
            score, file, _ = match
            return self.ranker.passage_odds(file.document.odds, best_in[file] / best, score / best)

        sure = [match for match in matches[:_SURE_PASSAGES] if match[0] > best * _SURE_SHARE]
        rest = sorted(matches[len(sure) :], key=odds, reverse=True)
        return [(file, passage) for _, file, passage in sure + rest]

    def _clipped(self, line: str) -> str:
        """The piece of a very long line that bears most on the goal."""
        parts = list(pieces(line.rstrip("\r\n")))
        scores = [self.ranker.score_passage([part], Passage(0, 1)) for part in parts]
        best = scores.index(max(scores))
        before, after = (
            f"[... {sum(map(len, cut))} characters ...]" if cut else ""
            for cut in (parts[:best], parts[best + 1 :])
        )
        return f"{before}{parts[best]}{after}\n"

    def _closing(self, rest: Sequence[str], room: float) -> str:
        if not rest:
            return ""
        handle = self.handle("") and self.handle(self.listing(rest))
        recall = f" {marker('their list', handle)}" if handle else ""
        line = ""
        for named in range(len(rest) + 1):
            names = [*rest[:named], *([f"{len(rest) - named} more"] if named < len(rest) else [])]
            said = ", ".join(names) if named else f"{len(rest)}"
            longer = f"Files not shown: {self.redact(said)}.{recall}"
            if most_tokens(longer) > room:
                break
            line = longer
        return line


def _largest_passage(text: str, room: int) -> int:
    """In characters: about half of the room, so that the best passage always fits."""
    if room > _LARGEST_PASSAGE:
        return _LARGEST_PASSAGE
    sample = text[:_SAMPLE] or " "
    return min(int(room / 2 * len(sample) / most_tokens(sample)), _LARGEST_PASSAGE)


def _fits(text: str, room: float) -> bool:
    return len(text) <= room * _DENSEST and most_tokens(text) <= room


def _choose(files: Sequence[_File], ranked: Sequence[tuple[_File, Passage]], room: float) -> None:
    """Marks the lines to show."""
    for file in files:
        file.shown.clear()
    chosen = [file for file in files if file.document.chosen]
    portion = room / 2 / max(len(chosen), 1)
    for file in chosen:  # a small file that was asked for costs too little to be worth a cut
        if _fits(text := whole(file.document), portion):
            file.shown.update(range(len(file.lines)))
            room -= most_tokens(text) + 1

    misses = 0
    for file, passage in ranked:
        new = {*passage.context, *range(passage.start, passage.end)} - file.shown
        if (tokens := _cost(file, new)) <= room:
            file.shown |= new
            room, misses = room - tokens, 0
        elif (misses := misses + 1) > _MOST_MISSES:
            return


def _cost(file: _File, new: set[int]) -> float:
    """Of showing these lines too. Lines that join two runs save a notice."""
    tokens = most_tokens("".join(file.lines[number] for number in sorted(new)))
    begun = sum(number - 1 not in new and number - 1 not in file.shown for number in new)
    joined = sum(number + 1 in file.shown for number in new)
    if not file.shown:
        tokens += most_tokens(excerpts(file.document, file.lines, (), file.handle))
        tokens -= _RUN_TOKENS / 2  # the first run has a range, and no notice
    return tokens + _RUN_TOKENS * (begun - joined)


def _block(file: _File) -> Block:
    if file.lines == file.document.lines and is_covered(file.lines, file.shown):
        return Block(file.document, "whole", whole(file.document))
    text = excerpts(file.document, file.lines, file.shown, file.handle)
    return Block(file.document, "excerpted", text)


def _outline(file: _File) -> str:
    """The functions or sections that bear most on the goal; empty if the file has none."""
    ranked = sorted(file.passages, key=lambda each: -each[0])
    headings = [passage.heading for _, passage in ranked if passage.heading is not None]
    more = max(len(headings) - _MOST_HEADINGS, 0)
    return outline(file.document, headings[:_MOST_HEADINGS], more, file.handle) if headings else ""
