"""`go test -json`: its events become the text that `go test -v` would have printed."""

from ctxsieve.compaction import jsonvalues
from ctxsieve.compaction.draft import Draft, Line
from ctxsieve.compaction.kinds import ContentKind

_OPENINGS = ('{"Time":"', '{"Action":"', '{"ImportPath":"')


def is_events(text: str) -> bool:
    return '"Action":"' in text[:2000] and '"Output":"' in text[:20_000]


def printed(text: str) -> str:
    return "\n".join(line.text for line in _printed(list(map(Line, text.split("\n")))))


def shorten(draft: Draft) -> None:
    if draft.handle and draft.lines and is_events(draft.body):
        lines = _printed(draft.lines)
        if len(lines) < len(draft.lines):
            draft.update(lines, "test run", "JSON events")
            draft.body, draft.content = "\n".join(draft.texts), ContentKind.LOG


def _printed(lines: list[Line]) -> list[Line]:
    result: list[Line] = []
    open_line: Line | None = None  # Go splits a long line over several events
    for line in lines:
        event = jsonvalues.loads(line.text) if line.text.startswith(_OPENINGS) else None
        if not event or "Action" not in event or not event.keys() & {"Package", "ImportPath"}:
            result.append(line)
        elif output := str(event.get("Output", "")):
            if open_line is None:
                result.append(open_line := Line("", line.at))
            open_line.text += output.removesuffix("\n")
            open_line = None if output.endswith("\n") else open_line
    return result
