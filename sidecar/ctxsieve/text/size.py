"""The size estimates behind every decision, so that no bundle depends on a vocabulary."""

import string

from ctxsieve.text.encoding import to_bytes

BYTES_PER_TOKEN = 4

_SAMPLES, _SAMPLE_BYTES = 32, 1000
_CLASSES = bytearray(b"." * 0x80 + b"c" * 0x60 + b"h" * 0x10 + b"e" * 0x10)  # by UTF-8 lead byte
for _members, _name in (
    (string.ascii_lowercase, "a"),
    (string.ascii_uppercase, "A"),
    (string.digits, "0"),
    (string.whitespace, " "),
):
    for _byte in _members.encode():
        _CLASSES[_byte] = ord(_name)
# Tokens for each class and pair of classes: a least-squares fit to o200k on agent transcripts.
_WEIGHTS = {b"a": 0.08, b"A": 0.48, b"0": 0.58, b".": 0.15, b"c": 0.12, b"h": 0.45, b"e": 2.0}
_WEIGHTS |= {b" 0": 1.95, b" .": 1.33, b"a.": 1.12, b" a": 0.61, b"a0": 0.97, b"A0": 3.86}


def tokens_by_length(text: str) -> int:
    """Tokens by length alone: instant, but a third too low for dense text such as logs."""
    size = len(text) if text.isascii() else len(to_bytes(text))
    return -(-size // BYTES_PER_TOKEN)


def estimate_tokens(text: str) -> int:
    """Tokens by the mix of characters: within about 15% for nine texts in ten."""
    data = sample = to_bytes(text)
    if len(data) > _SAMPLES * _SAMPLE_BYTES:
        starts = range(0, len(data), len(data) // _SAMPLES)
        sample = b"".join(data[start : start + _SAMPLE_BYTES] for start in starts)
    classes = sample.translate(_CLASSES)
    tokens = sum(classes.count(pattern) * weight for pattern, weight in _WEIGHTS.items())
    return int(tokens * len(data) / len(sample)) + 1 if data else 0
