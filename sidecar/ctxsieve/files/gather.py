"""Finds the files that bear most on a goal, and reads and redacts those."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ctxsieve.errors import InputError
from ctxsieve.files.document import Document, numbered_as_saved
from ctxsieve.files.imports import importers
from ctxsieve.files.index import FileIndex
from ctxsieve.files.ranking import FileScore, Ranker, with_importers
from ctxsieve.files.selection import Candidate, select
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.redact import Redactor
from ctxsieve.text.encoding import decode
from ctxsieve.text.markers import marker
from ctxsieve.transcript import Kind, Message, Part, Role
from ctxsieve.workspace import Workspace

_FEWEST_READ, _BEST_MATCHES = 80, 20  # files
_READ_PER_TOKEN = 16  # characters for each token of the budget: about four times what fits


@dataclass(frozen=True, slots=True)
class Gathered:
    ranker: Ranker
    documents: list[Document]  # in the order given
    others: list[str]  # the names of the files that were not read, the best first, not redacted
    budget: int | None
    redact: Callable[[str], str]  # for those names


@dataclass(frozen=True, slots=True)
class WorkspaceFiles:
    workspace: Workspace
    guard: Guard
    index: FileIndex

    def gather(
        self, names: Sequence[str], goal: str, budget: int | None, redactor: Redactor
    ) -> Gathered:
        """Files that are named need no budget, but a folder does: a subtask's, by default."""
        candidates = select(names, self.workspace.roots, redactor.paths)
        if budget is None and not all(candidate.chosen for candidate in candidates):
            budget = self.workspace.settings().budgets.subtask
        ranker = Ranker(goal)
        matches = self.index.matches(candidates, ranker.terms)
        ranked = ranker.score_files([file.name for file in matches], list(matches.values()))
        scores = dict(zip(matches, ranked, strict=True))
        texts, others = _read_best(scores, budget, redactor)

        private = {file for file in texts if redactor.paths.rule(file.path)}
        # A secret that one file gives away by its name may stand bare in another.
        parts = tuple(Part(Kind.TEXT, text) for file, text in texts.items() if file not in private)
        redactor = self.guard.learn(redactor, [Message(Role.USER, parts)])
        redacted = {
            file: redactor.file(file.path, text) if file in private else redactor.text(text)
            for file, text in texts.items()
        }
        by_name = {file.name: score for file, score in scores.items()}
        imported_by = importers({file.name: each.text for file, each in redacted.items()})
        documents = [
            Document(
                name=redactor.text(file.name).text,
                path=redactor.text(file.path).text,
                text=redacted[file].text,
                lines=numbered_as_saved(texts[file], redacted[file].findings),
                findings=redacted[file].findings,
                odds=with_importers(score, [by_name[name] for name in imported_by[file.name]]),
                chosen=file.chosen,
            )
            for file, score in scores.items()
            if file in texts
        ]
        return Gathered(ranker, documents, others, budget, lambda text: redactor.text(text).text)


def _read_best(
    scores: Mapping[Candidate, FileScore], budget: int | None, redactor: Redactor
) -> tuple[dict[Candidate, str], list[str]]:
    """The texts of the chosen files and of the best, and the names of the others."""
    texts: dict[Candidate, str] = {}
    others, size = [], 0
    # Where the goal does not decide, shallow files say most about a project.
    by_odds = sorted(scores, key=lambda file: (-scores[file].odds, file.name.count("/")))
    # A large file has low odds, yet it may hold the one passage that matters.
    by_match = sorted(by_odds, key=lambda file: -scores[file].match)[:_BEST_MATCHES]
    for file in dict.fromkeys([*by_match, *by_odds]):
        enough = budget is not None and size > budget * _READ_PER_TOKEN
        if file.chosen or not enough or len(texts) < _FEWEST_READ:
            texts[file] = _read(file, redactor)
            size += len(texts[file])
        else:
            others.append(file.name)
    return texts, others


def _read(file: Candidate, redactor: Redactor) -> str:
    try:
        text = decode(Path(file.path).read_bytes())
    except OSError as error:
        if file.chosen:
            name = redactor.text(file.name).text
            raise InputError(f"{name} in `files` cannot be read: {error.strerror}") from None
        return marker(f"it cannot be read: {error.strerror}", None)
    return marker("a binary file", None) if "\0" in text[:8000] else text
