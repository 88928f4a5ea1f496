"""Separates what a command printed from what the harness wrapped around it."""

import re
from dataclasses import dataclass

_EXIT = re.compile(r"(?:<returncode>|[Ee]xit code:? |exited with code )(-?\d{1,10})")
_WRAPPERS = (
    re.compile(r"((?:Chunk ID|Wall time|Exit code|Script).{0,300}?\nOutput:\n)(.*)()", re.S),
    re.compile(r"(<returncode>-?\d+</returncode>\n<output>\n)(.*)(</output>)", re.S),
    re.compile(r"(Exit code \d+\n)(.*)()", re.S),
)


@dataclass(frozen=True, slots=True)
class Envelope:
    body: str
    exit_code: int | None = None
    head: str = ""
    tail: str = ""

    def wrap(self, new_body: str) -> str:
        return self.head + new_body + self.tail


def unwrap(text: str) -> Envelope:
    for wrapper in _WRAPPERS:
        if found := wrapper.fullmatch(text):
            code = _EXIT.search(found[1])
            return Envelope(found[2], int(code[1]) if code else None, found[1], found[3])
    return Envelope(text)
