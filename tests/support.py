"""A raw JSON-RPC client of the real server, sharing no code with the product."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

CTXSIEVE = [sys.executable, "-I", "-m", "ctxsieve"]
TIMEOUT = 60


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")
        self.code, self.message = error["code"], error["message"]


def framed(message):
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n" % len(body) + body


class Sidecar:
    """`notifications` holds what the server sent unasked; `answers` replies to its requests."""

    def __init__(self, root, env=None, command=None):
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            command or [*CTXSIEVE, "serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            cwd=root,
            env=os.environ | (env or {}),
        )
        self.notifications, self.answers = [], {}
        self.initialized = None
        self._replies, self._inbox, self._id = [], queue.Queue(), 0
        threading.Thread(target=self._read, daemon=True).start()

    def call(self, method, /, **params):
        return self.result(self.request(method, **params))

    def request(self, method, /, **params):
        """Send without waiting, and return the id for `result`."""
        self._id += 1
        self.send(id=self._id, method=method, params=params)
        return self._id

    def notify(self, method, /, **params):
        self.send(method=method, params=params)

    def send(self, **message):
        self.write(framed({"jsonrpc": "2.0", **message}))

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def result(self, request_id):
        reply = self._take(self._replies, lambda reply: reply["id"] == request_id)
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]

    def wait_for(self, method, where=lambda params: True):
        """Remove the first such message from `notifications`, and return its params."""
        return self._take(
            self.notifications, lambda sent: sent["method"] == method and where(sent.get("params"))
        ).get("params")

    @property
    def stderr(self):
        self._stderr.seek(0)
        return self._stderr.read().decode()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _take(self, messages, wanted):
        while (found := next(filter(wanted, messages), None)) is None:
            message = self._inbox.get(timeout=TIMEOUT)
            assert message is not None, f"the server closed its output:\n{self.stderr}"
            (self.notifications if "method" in message else self._replies).append(message)
            if "method" in message and "id" in message:
                self.send(id=message["id"], result=self.answers.get(message["method"]))
        messages.remove(found)
        return found

    def _read(self):
        try:
            while header := self.process.stdout.readline():
                length = int(header.removeprefix(b"Content-Length:"))
                self.process.stdout.readline()
                self._inbox.put(json.loads(self.process.stdout.read(length)))
        finally:
            self._inbox.put(None)


@contextmanager
def sidecar(root=None, env=None, command=None, **initialize):
    """A started and initialized server, killed at the end. `env` adds to the test's own."""
    root = Path(root or Path.cwd())
    server = Sidecar(root, env, command)
    try:
        defaults = {"processId": None, "rootUri": root.as_uri(), "capabilities": {}}
        server.initialized = server.call("initialize", **defaults | initialize)
        server.notify("initialized")
        yield server
    finally:
        server.kill()


def run_cli(*arguments, stdin="", cwd=None, env=None):
    """Run the real command line. The result has `returncode`, and `stdout` and `stderr` as text."""
    done = subprocess.run(
        [*CTXSIEVE, *map(str, arguments)],
        input=stdin if isinstance(stdin, bytes) else stdin.encode(),
        capture_output=True,
        cwd=cwd,
        env=os.environ | (env or {}),
        timeout=TIMEOUT,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def on_disk(home):
    """All that is stored under `home`, to search for what must not be there."""
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
