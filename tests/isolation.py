"""For the tests that run other people's programs, inside `unshare --net`."""

import fcntl
import socket
import struct
from pathlib import Path

import pytest

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def require_only_loopback(target, installed=True):
    if Path("/proc/net/route").read_text().splitlines()[1:] or not installed:
        pytest.exit(f"run these through `make {target}`, which cuts off the network", 2)
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
