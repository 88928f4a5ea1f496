"""Many indented JSON objects in a row, as `jq` or `go list` print them, become JSON lines."""

from ctxsieve.compaction import jsonvalues
from ctxsieve.compaction.draft import Draft, Line
from ctxsieve.compaction.kinds import ContentKind, content_kind

_FEWEST = 20  # objects


def shorten(draft: Draft) -> None:
    is_file = ContentKind.FILE in content_kind(draft.action)
    if is_file or draft.tagged or draft.body.count("\n}") < _FEWEST:
        return
    lines: list[Line] = []
    start, count = None, 0
    for line in draft.lines:
        lines.append(line)
        if (text := line.text.rstrip("\r")) == "{":
            start = len(lines) - 1
        elif text == "}" and start is not None:
            source = "\n".join(member.text for member in lines[start:])
            if jsonvalues.loads(source) is not None:
                lines[start:] = [Line(jsonvalues.compact(source), lines[start].at)]
                count += 1
            start = None
    if count >= _FEWEST:
        draft.update(lines, "JSON")
