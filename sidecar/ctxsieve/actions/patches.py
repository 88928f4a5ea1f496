"""The files that a patch changes: in the `*** Begin Patch` format, or as a unified diff."""

import re
from typing import NamedTuple

_HEADER = re.compile(
    r"^\*\*\* (?P<verb>Update|Add|Delete) File: (?P<path>.+)(?:\n\*\*\* Move to: (?P<moved>.+))?"
    r"|^--- (?:a/)?(?P<old>[^\t\n]+).*\n\+\+\+ (?:b/)?(?P<new>[^\t\n]+)",
    re.M,
)


class Section(NamedTuple):
    path: str
    text: str
    created: str = ""  # the file that it writes anew, whatever stood there before


def sections_of(patch: str) -> list[Section]:
    headers = list(_HEADER.finditer(patch)) if "*** " in patch or "+++ " in patch else []
    if any(header["verb"] for header in headers):  # a diff in such a patch is a file's text
        headers = [header for header in headers if header["verb"]]
    ends = [*(header.start() for header in headers[1:]), len(patch)]
    sections = []
    for header, end in zip(headers, ends, strict=False):
        old, new = (header["old"] or "").strip(), (header["new"] or "").strip()
        path = (header["path"] or (old if new == "/dev/null" else new)).strip()
        is_new = header["verb"] == "Add" or old == "/dev/null"
        created = path if is_new else (header["moved"] or "").strip()
        sections.append(Section(path, patch[header.end() : end], created))
    return sections
