import json
import os
import queue
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import TIMEOUT, Sidecar

collect_ignore_glob = [] if sys.platform == "linux" else ["*.py"]


class Forked(Sidecar):
    def __init__(self, nursery, root):
        (its_input, stdin), (stdout, its_output) = os.pipe(), os.pipe()
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        order = json.dumps([str(root), dict(os.environ)]).encode()
        socket.send_fds(nursery, [order], [its_input, its_output, self._stderr.fileno()])
        self.pid = int(nursery.recv(20))
        os.close(its_input)
        os.close(its_output)
        self.process = SimpleNamespace(stdin=os.fdopen(stdin, "wb"), stdout=os.fdopen(stdout, "rb"))
        self.notifications, self.answers, self.ended = [], {}, False
        self._replies, self._inbox, self._id = [], queue.Queue(), 0
        threading.Thread(target=self._read, daemon=True).start()
        self.call("initialize", processId=None, rootUri=root.as_uri(), capabilities={})

    def _read(self):
        with suppress(ValueError):  # an answer that was cut off
            super()._read()

    def kill(self):
        if not self.ended:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            self.wait()

    def wait(self):
        deadline = time.monotonic() + TIMEOUT
        while Path(f"/proc/{self.pid}").exists():
            assert time.monotonic() < deadline, "the server is still there"
            time.sleep(0.002)
        self.ended = True


@pytest.fixture(scope="package")
def nursery(tmp_path_factory):
    ours, its = socket.socketpair()
    folder = tmp_path_factory.mktemp("nursery")
    command = [sys.executable, "-I", Path(__file__).with_name("nursery.py"), str(its.fileno())]
    environ = {"HOME": str(folder), "CTXSIEVE_HOME": str(folder), "CTXSIEVE_OFFLINE": "1"}
    with subprocess.Popen(command, pass_fds=[its.fileno()], cwd=folder, env=environ), ours:
        its.close()
        yield ours


@pytest.fixture
def start(nursery, workspace):
    """Starts an initialized server, which is killed after the test."""
    servers = []

    def start():
        servers.append(Forked(nursery, workspace))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture
def store(home):
    return home / "state" / "store"
