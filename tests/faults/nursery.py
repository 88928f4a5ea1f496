"""Imports the sidecar once, then forks a real `ctxsieve serve` for each order on its socket.

These tests need hundreds of servers, and importing is nearly all of a start.
"""

import ctypes
import json
import os
import pkgutil
import signal
import socket
import sys
from importlib import import_module

from ctxsieve import methods
from ctxsieve.cli import main
from ctxsieve.privacy.secrets import Detector
from ctxsieve.service import Service


def obey_file_modes():
    """Root would write through them, so the server gives up its capabilities."""
    if os.geteuid() == 0 and sys.platform == "linux":
        header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0


def serve(root, environ, streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.environ.clear()
    os.environ.update(environ)
    os.chdir(root)
    os.umask(0)
    obey_file_modes()
    sys.argv[1:] = ["serve"]
    main()


if __name__ == "__main__":
    for module in pkgutil.iter_modules(methods.__path__, f"{methods.__name__}."):
        import_module(module.name)
    import_module("ctxsieve.lsp.server")
    Service().pricing.price("gpt-5")
    Detector().find("token ghp_" + "a1B2" * 9)  # compiles the rules
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    orders = socket.socket(fileno=int(sys.argv[1]))
    while (order := socket.recv_fds(orders, 2**16, 3))[0]:
        if (pid := os.fork()) == 0:
            orders.close()
            serve(*json.loads(order[0]), order[1])
        for stream in order[1]:
            os.close(stream)
        orders.sendall(b"%d" % pid)
