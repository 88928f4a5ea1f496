"""Cuts a private file's text into the units that are recognised elsewhere."""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from ctxsieve.privacy.index.normalized import DROPPED, cleaned, unescaped
from ctxsieve.privacy.rarity import is_rare
from ctxsieve.privacy.secrets import Detector
from ctxsieve.text.patterns import lazy_regex

_TABLE_NAME = lazy_regex(r"\.(?:[ctp]sv|tab|json|jsonl|ndjson|geojson|sql|xml)$", re.I)
_JSON_KEY = lazy_regex(r'"[^"\n]{0,80}+"\s*+:')
_XML_TAG = lazy_regex(r"<[/?!]?[\w:.-]++| [\w:.-]++=(?=[\"'])|>")
_CELL_ENDS = str.maketrans(dict.fromkeys(",;\t|\"'{}[]", "\n"))
_SIGNS = DROPPED.replace(b"\n", b"")

_TOKEN = lazy_regex(r"(?<![\w+/-])[\w+/-]{16,200}+", re.A)
_EMAIL = lazy_regex(r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)++")
# A whole cell: one word that holds digits, or digits in groups, as for a phone, card or account.
_ID = lazy_regex(
    r"^ *+((?=[A-Za-z_-]*+\d)(?=[\d_-]*+[A-Za-z])[\w-]{10,}+"
    r"|(?:[A-Z]{2}|\+)?\(?\d[\d ()-]{8,}+) *+\r?$",
    re.M | re.A,
)
# Dates, times since 1970, round numbers and short ones: programs print the same by chance.
_NO_ID = lazy_regex(
    r"\d{4}-\d\d-\d\d.*|\d\d-\d\d-\d{4}.*|1\d{9}(?:\d{3})?|.*00000|\D*(?:\d\D*){0,3}"
)
_FEW_DIGITS = lazy_regex(r"\W*+(?:\d\W*+){0,8}+")


class Unit(IntEnum):
    LINE = 0  # tells, unless it is commonplace
    VALUE = 1  # a secret, an e-mail address or an id: tells by itself
    TOKEN = 2  # tells if it looks random
    SHORT_LINE = 3  # tells only next to a line of the same file
    CELL = 4  # tells only near a line or value of the same file


class Units(NamedTuple):
    """Each holds its units normalized, one to a line."""

    lines: bytes
    values: bytes
    tokens: bytes
    cells: bytes


def is_table(name: str) -> bool:
    return _TABLE_NAME.search(name) is not None


def units_of(text: str, detector: Detector, *, table: bool, headed: bool) -> Units:
    """`headed` says that the first line of a table may name its columns, which is no data."""
    text = unescaped(text)
    secrets = (text[found.start : found.end] for found in detector.find(text))
    values = [secret for secret in secrets if is_rare(secret, named=True)]
    cells = ""
    if table:
        if "</" in text and _XML_TAG.match(text.lstrip()):
            cells = _XML_TAG.sub("\n", text)
        elif text.lstrip()[:1] in ("{", "[") or '":' in text:
            cells = _JSON_KEY.sub("\n", text)
        else:
            cells = text.partition("\n")[2] if headed else text
        values += _EMAIL.findall(cells) if "@" in cells else ()
        cells = cells.translate(_CELL_ENDS)
        values += _ids(cells)
    return Units(
        lines=_normalized(text),
        values=_normalized("\n".join(values)),
        tokens=_normalized("\n".join(_TOKEN.findall(text))),
        cells=_normalized(cells),
    )


def _ids(cells: str) -> Iterable[str]:
    return (
        it for it in _ID.findall(cells) if not (_NO_ID.fullmatch(it) or _FEW_DIGITS.fullmatch(it))
    )


def _normalized(text: str) -> bytes:
    return cleaned(text).replace(b"\r", b"\n").translate(None, _SIGNS)
