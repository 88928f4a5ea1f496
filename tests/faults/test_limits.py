"""The transport's limits are in tests/lsp; this is about the memory that a refusal takes."""

import re
from pathlib import Path

from ctxsieve_protocol import ErrorCode
from tests.faults.agent import bundle, refusal

MIB = 2**20


def peak_memory(server):
    return 1024 * int(
        re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]
    )


def test_an_oversized_message_is_refused_without_being_held(start):
    server, head, tail = start(), b'{"jsonrpc":"2.0","id":"big","method":"m","params":["', b'"]}'
    before = peak_memory(server)
    server.write(b"Content-Length: %d\r\n\r\n%b" % (len(head + tail) + 400 * MIB, head))
    for _ in range(400):
        server.write(b"x" * MIB)
    server.write(tail)
    assert refusal(server.result, "big").code == ErrorCode.LIMIT_PASSED
    assert peak_memory(server) - before < 50 * MIB
    assert bundle(server, "s", 1)["report"]["sequence"] == 1
