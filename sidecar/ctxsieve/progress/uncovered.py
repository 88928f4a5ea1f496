"""Changed lines that an agent's new tests do not run, by the word of a coverage report."""

from collections import defaultdict

from ctxsieve.actions import Action, Verb, file_name
from ctxsieve.progress.changes import FileCopy, changes_in, numbered_lines
from ctxsieve.progress.coverage import Report, entry_for, lines_not_run
from ctxsieve.text.figures import spans
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Part

CODE = lazy_regex(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|swift|scala|c|cc|cpp|h|hpp)$")
TEST_FILE = lazy_regex(r"(?:^|[._-])(?:test|spec)s?[._-]")
_IN_TESTS = lazy_regex(r"(?:^|[/\\])(?:tests?|__tests__|spec)[/\\]")


class Uncovered:
    """Follows one task. Files are only pieced together if it ends with a report, which few do."""

    def __init__(self) -> None:
        self._uses: dict[str, list[tuple[Part, Action, str]]] = defaultdict(list)
        self._changed: dict[str, None] = {}
        self._added_tests = False
        self._report: Report = {}
        self.reported_at = 0

    def add(self, step: int, call: Part, action: Action, result: str, failed: bool) -> None:
        wrote = [path for path in action.writes if CODE.search(path)]
        if not failed or action.verb is Verb.SHELL:
            for path in (*wrote, *filter(CODE.search, action.reads)):
                self._uses[file_name(path)].append((call, action, result))
            for path in wrote:
                self._report = {}  # it says nothing of the code or the tests as they are now
                if TEST_FILE.search(file_name(path)) or _IN_TESTS.search(path):
                    self._added_tests = True
                else:
                    self._changed[path] = None
        if self._changed and (report := lines_not_run(result)):
            self._report, self.reported_at = self._report | report, step

    def finish(self) -> list[str]:
        """Such as `cart.py 12-14, 20`. Changes wait for the task that adds their tests."""
        found = []
        for path in self._changed if self._added_tests else ():
            if missed := entry_for(self._report, path):
                changed = self._copy(path).changed()
                if lines := [n for n in changed if any(n in span for span in missed)]:
                    found.append(f"{file_name(path)} {spans(lines)}")
        if self._added_tests:
            self._changed, self._added_tests, self._report = {}, False, {}
        return list(dict.fromkeys(found))

    def _copy(self, path: str) -> FileCopy:
        copy = FileCopy()
        for call, action, result in self._uses[file_name(path)]:
            if any(_is_same(path, each) for each in action.writes):
                changes = [it for it in changes_in(call, action) if _is_same(path, it[0])]
                for _, old, new in changes:
                    copy.write(new) if old is None else copy.edit(old, new)
                if not changes:  # as by `sed -i`
                    copy.lines = []
            files = {*action.reads, *action.writes}
            if len(files) == 1 and _is_same(path, files.pop()):
                copy.show(numbered_lines(action, result))
        return copy


def _is_same(path: str, other: str) -> bool:
    """One may be absolute and the other relative."""
    short, long = sorted(
        (it.replace("\\", "/").removeprefix("./") for it in (path, other)), key=len
    )
    return f"/{long}".endswith(f"/{short}")
