"""Bytes to text, for files as people really save them."""

import codecs

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(data: bytes) -> str:
    """The codec that a byte order mark or UTF-16's zero bytes point to, else UTF-8."""
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    even, odd = data[:512:2].count(0), data[1:512:2].count(0)
    if max(even, odd) > len(data[:512]) // 4 and min(even, odd) * 8 < max(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def decode(data: bytes) -> str:
    """Line ends are kept. What is not valid UTF-8 is read as Windows-1252."""
    name = encoding_of(data)
    if name != "utf-8":
        return data.decode(name, "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        lenient = data.decode(errors="replace")
        has_utf8 = not lenient.replace("\ufffd", "").isascii()
        return lenient if has_utf8 else data.decode("cp1252", "replace")


def to_bytes(text: str) -> bytes:
    """UTF-8 that lets lone surrogates through, for hashing and matching."""
    return text.encode("utf-8", "surrogatepass")
