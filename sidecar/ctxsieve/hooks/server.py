"""The process behind the hooks: one for each user, on a socket or pipe that only they can use."""

import json
import os
import secrets
import sys
import tempfile
import threading
import time
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from pathlib import Path

from filelock import FileLock, Timeout

from ctxsieve.cover.files import TextFile
from ctxsieve.hooks.answers import answer
from ctxsieve.hooks.client import endpoint_file
from ctxsieve.privacy.guard import Guard
from ctxsieve.service import Service

_IDLE_SECONDS = 2 * 3600
_MOST_WORKSPACES = 8
_LONGEST_TEMP = 64  # bytes: the socket lies below it, and macOS allows its whole path 104


class HookServer:
    def __init__(self, state: Path) -> None:
        self._state = state
        self._guards: OrderedDict[tuple[Path, ...], Guard] = OrderedDict()
        self._lock = threading.Lock()
        self._last_asked = time.time()

    def serve(self, endpoint: Path) -> None:
        """Until it has long been idle, or its endpoint file is gone."""
        key = secrets.token_bytes(32)
        with Listener(authkey=key, backlog=32) as listener:
            TextFile(endpoint, exists=False).write(json.dumps([listener.address, key.hex()]))
            threading.Thread(target=self._accept, args=(listener,), daemon=True).start()
            written = endpoint.read_bytes()
            with suppress(OSError):
                while time.time() - self._last_asked < _IDLE_SECONDS:
                    time.sleep(1)
                    if endpoint.read_bytes() != written:
                        return
                    if sys.platform != "win32":
                        Path(str(listener.address)).stat()  # systems clear out old temporary files
                endpoint.unlink()

    def _accept(self, listener: Listener) -> None:
        while True:
            with suppress(AuthenticationError, EOFError, ConnectionError):
                threading.Thread(target=self._reply, args=(listener.accept(),), daemon=True).start()

    def _reply(self, client: Connection) -> None:
        self._last_asked = time.time()
        with client, suppress(OSError, EOFError):
            asker, payload = json.loads(client.recv_bytes()), client.recv_bytes()
            environ = asker["environ"] | {"CTXSIEVE_HOME": str(self._state)}
            reply = answer(
                asker["agent"],
                payload,
                Path(asker["cwd"]),
                self._state,
                lambda roots: self._guard(roots, environ),
            )
            client.send_bytes(json.dumps(reply).encode())

    def _guard(self, roots: tuple[Path, ...], environ: Mapping[str, str]) -> Guard:
        with self._lock:
            if roots not in self._guards:
                self._guards[roots] = Service(roots, environ).guard
            self._guards.move_to_end(roots)
            if len(self._guards) > _MOST_WORKSPACES:
                self._guards.popitem(last=False)
            return self._guards[roots]


def main(state: Path) -> None:
    endpoint = endpoint_file(state)
    if sys.platform != "win32" and len(os.fsencode(tempfile.gettempdir())) > _LONGEST_TEMP:
        tempfile.tempdir = "/tmp"
    with suppress(Timeout), FileLock(endpoint.with_suffix(".lock"), timeout=2):
        HookServer(state).serve(endpoint)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
