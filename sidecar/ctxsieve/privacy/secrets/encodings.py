"""Sees through colour codes, escapes and base64, and maps findings back to their spelling."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator

from ctxsieve.privacy.secrets.base import Match, Secret
from ctxsieve.privacy.secrets.values import from_base64
from ctxsieve.text.patterns import lazy_regex

Find = Callable[[str], list[Secret]]

# Each pattern below suits both RE2, which spots the encoding, and `re`, which takes it off.
# Every branch begins with one fixed character, which lets `re` skip quickly to the next.
COLOUR = r"(?:\x1b|\\\\{0,7}(?:u001[bB]|x1[bB]|033|e)|\^\[)(?:\[[0-9;?]{0,40}[A-Za-z]|\(B)"
ESCAPE = (
    r"%(?:25)?(?:[2-7][0-9A-Fa-f]|0[9ADad])|\\\\{0,7}(?:u00[2-7][0-9A-Fa-f]|/)"
    r"|&(?:quot|apos|amp|lt|gt|#3[49]|#x2[27F]);"
)
_COLOUR, _ESCAPE = lazy_regex(COLOUR), lazy_regex(ESCAPE)
_ENTITIES = {"quot": '"', "#34": '"', "amp": "&", "lt": "<", "gt": ">", "#x22": '"', "#x2F": "/"}

# Four base64 characters that encode three of ASCII text; about one random group in eleven does.
_TEXT_GROUP = "[CDI-Za-f][AC-HQS-Xgi-nwyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589][[:alnum:]+/_-]"
BASE64 = rf"(?:^|[^[:alnum:]]|\\[nt])((?:{_TEXT_GROUP}){{4}}[[:alnum:]+/_-]*=*)"
BASE64_CUE = rf"(?:[^[:alnum:]]|\\[nt])(?:{_TEXT_GROUP}){{4}}"
_WRAPPED = lazy_regex(r"(?:\r?\n|\\++n)[ \t]*+([A-Za-z0-9+/]++=*+)(?=[\r\n\\\"']|\Z)")
_WRAP_WIDTHS = (60, 64, 76)


def _uncoloured(code: re.Match[str]) -> str:
    return "" if code[0][-1] in "mKB" else " "  # any other code moves the cursor


def _unescaped(escape: re.Match[str]) -> str:
    spelled = escape[0]
    if spelled[0] == "&":
        return _ENTITIES.get(spelled[1:-1], "'")
    plain = "/" if spelled[-1] == "/" else chr(int(spelled[-2:], 16))
    # An encoded backslash escapes nothing outside it, such as the quote that ends a JSON string.
    return "!" if plain == "\\" and escape.string.startswith(('"', '\\"'), escape.end()) else plain


def through_colour(text: str, find: Find) -> list[Secret]:
    return _through(_COLOUR, _uncoloured, text, find)


def through_escapes(text: str, find: Find) -> list[Secret]:
    return _through(_ESCAPE, _unescaped, text, find)


def _through(
    pattern: re.Pattern[str], plain: Callable[[re.Match[str]], str], text: str, find: Find
) -> list[Secret]:
    found = find(pattern.sub(plain, text))
    if not found:
        return found
    # From `places[i]` on, the plain text lies `shifts[i]` behind the spelled one.
    places, shifts = [0], [0]
    escapes: dict[int, int] = {}
    for match in pattern.finditer(text):
        size = len(plain(match))
        place = match.start() - shifts[-1] + size
        if size:
            escapes[place] = match.end()
        places.append(place)
        shifts.append(match.end() - place)

    def spelled(place: int) -> int:
        return place + shifts[bisect_right(places, place) - 1]

    return [
        Secret(spelled(s.start), escapes.get(s.end) or spelled(s.end - 1) + 1, s.kind)
        for s in found
    ]


def through_base64(text: str, matches: Iterator[Match], find: Find) -> Iterator[Secret]:
    """A blob that holds a secret goes whole, for no part of it can be cut out cleanly."""
    end = 0
    for match in matches:
        if match.span(1)[0] < end:
            continue
        start, end = match.span(1)
        lines = [text[start:end]]
        while len(lines[-1]) in _WRAP_WIDTHS and (line := _WRAPPED.match(text, end)):
            if from_base64(line[1]) is None and len(line[1]) not in _WRAP_WIDTHS:
                break
            lines.append(line[1])
            end = line.end()
        if found := find(from_base64("".join(lines)) or ""):
            yield Secret(start, end, found[0].kind)
