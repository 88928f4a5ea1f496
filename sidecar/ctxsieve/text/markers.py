"""The marker that every cut leaves behind: what is missing, and the handle that recalls it."""

import re

HANDLE_LENGTH = 10

_MARKER = re.compile(r"\[ctxsieve: [^\[\]\n]{1,400}\]")


def marker(missing: str, handle: str | None) -> str:
    """Without a handle, `missing` must itself say where in the context the text stands."""
    said = missing.replace("[", "(").replace("]", ")").replace("\n", " ")[:340]
    recall = f"; source intact, recall {handle}" if handle else ""
    return f"[ctxsieve: {said}{recall}]"


def markers_in(text: str) -> list[str]:
    return _MARKER.findall(text)
