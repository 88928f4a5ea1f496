"""Bytes to text, for files as people really save them."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

SAMPLE = 8000  # bytes that tell whether a file is binary

# The most common first. Left to itself, the library also proposes code pages long out of use.
_IN_USE = """
    utf_8 cp1252 utf_16 utf_16_le utf_16_be utf_32 cp1251 cp932 gb18030 cp1250 cp949 big5 euc_jp
    cp1253 cp1254 cp1255 cp1256 cp874 koi8_r
    """.split()  # noqa: SIM905
# Too like those to be guessed, but a private file may be in one of them.
_RARER = ["cp866", "cp850", "iso8859_2", "cp1257", "mac_roman", "iso8859_5"]
_KNOWN = _IN_USE + _RARER


def _matches(data: bytes, among: list[str] = _IN_USE) -> "list[CharsetMatch]":
    """Likeliest first. With no threshold there is always one, since KOI8-R takes any byte."""
    from charset_normalizer import from_bytes

    found = from_bytes(data, cp_isolation=among, threshold=math.inf, preemptive_behaviour=False)
    # The library ranks by how much a reading looks like prose, which `✓ ok` in UTF-8 does not.
    ranked = sorted(sorted(found, key=_commonness))
    return sorted(ranked, key=lambda match: _commonness(match) > 0 or "\0" in str(match))


def _commonness(match: "CharsetMatch") -> int:
    return min(map(_KNOWN.index, match.could_be_from_charset))


def decode(data: bytes) -> str:
    """Line ends are kept, and a byte order mark is not."""
    return str(_matches(data)[0])


def byte_order_mark(data: bytes) -> tuple[bytes, str]:
    """The mark, if there is one, and the codec that it names for the bytes after it."""
    from charset_normalizer.utils import identify_sig_or_bom

    codec, mark = identify_sig_or_bom(data)
    if codec in ("utf_16", "utf_32"):
        codec += "_le" if mark.startswith(b"\xff") else "_be"
    return mark, codec or ""


def encoding_of(data: bytes) -> str:
    """The name of a codec that gives what `decode` does, such as `utf_16_le`."""
    return _IN_USE[_commonness(_matches(data)[0])]


def readings(data: bytes) -> Iterator[str]:
    """Each text that the bytes may stand for, the likeliest first."""
    return map(str, _matches(data, _KNOWN))


def is_binary(data: bytes) -> bool:
    """By its first bytes. The zero bytes of UTF-16 are no zero characters."""
    head = data if len(data) < SAMPLE else whole_characters(data[:SAMPLE]) or data[:SAMPLE]
    return head.startswith(b"%PDF-") or (b"\0" in head and "\0" in decode(head))


def whole_characters(head: bytes) -> bytes:
    """The beginning of a file without its last character, which may have been cut in two."""
    end = len(head)
    while end and head[end - 1] >= 0x80:
        end -= 2  # in steps that suit UTF-16 too
    return head[: max(end, 0)]


def to_bytes(text: str) -> bytes:
    """UTF-8 that lets lone surrogates through, for hashing and matching."""
    return text.encode("utf-8", "surrogatepass")
