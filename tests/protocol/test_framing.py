import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve_protocol import ErrorCode
from ctxsieve_protocol.framing import Framer, Refusal, frame

BAD, LARGE = ErrorCode.PARSE_ERROR, ErrorCode.LIMIT_PASSED
NEXT = frame(b"next")


def parse(data, step):
    framer = Framer(limit=2000)
    return [e for at in range(0, len(data), step) for e in framer.feed(data[at : at + step])]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (frame(b"{}") + frame(b""), [b"{}", b""]),
        (frame(b"a\r\n\r\nContent-Length: 1\r\n\r\nb"), [b"a\r\n\r\nContent-Length: 1\r\n\r\nb"]),
        (b"content-length:2\n\n{}", [b"{}"]),
        (b"\xef\xbb\xbfContent-Length: 2 \r\n\r\n{}\r\n\r\n", [b"{}"]),
        (b"Content-Type: x\r\nCONTENT-LENGTH: 2\r\nOther: y\r\n\r\n{}", [b"{}"]),
        (b"Content-Length: two\r\n\r\n{}", [BAD]),
        (b"Content-Length: -2\r\n\r\n{}", [BAD]),
        (b"Content-Type: x\r\n\r\n{}", [BAD]),
        (b'{"id": 1}\n{"id": 2}\n', [BAD]),
        (b'Content-Length: 3\r\n\r\n{"too": "short"}', [b'{"t']),
        (b'Content-Length: x\r\n\r\n"Content-Length: 9\\r\\n\\r\\n"', [BAD]),
        (b"Content-Length: 99999999999999999999\r\n\r\n{}", [LARGE]),
        (frame(b"x" * 2000) + frame(b"x" * 2001), [b"x" * 2000, LARGE]),
    ],
)
@pytest.mark.parametrize("step", [1, 10_000])
def test_a_good_message_is_read_after_anything(data, expected, step):
    events = parse(data + NEXT, step)
    assert [e.code if isinstance(e, Refusal) else e for e in events] == [*expected, b"next"]


PIECES = [b"Content-Length:", b" ", b"2", b"2001", b"\r\n", b"\n", b"{", b"x" * 1100, NEXT]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4)), st.integers(1, 1500))
def test_chunk_sizes_make_no_difference(pieces, step):
    data = b"".join(pieces)
    assert parse(data, 1) == parse(data, step) == parse(data, len(data) + 1)


@pytest.mark.parametrize("start", [b"Content-Length: 50000000\r\n\r\n", b"No end of line"])
def test_what_is_skipped_is_not_kept(start):
    framer, chunk = Framer(limit=1000), b"x" * 100_000
    tracemalloc.start()
    events = framer.feed(start) + [e for _ in range(500) for e in framer.feed(chunk)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000
    assert (events + framer.feed(NEXT))[-1] == b"next"
