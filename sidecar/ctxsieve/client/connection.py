"""The sidecar's process, and JSON-RPC over its pipes. Safe to use from any thread."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

from ctxsieve.client.errors import RequestError, SidecarError
from ctxsieve_protocol import WIRE_VERSION, ErrorCode
from ctxsieve_protocol.context import ALERT, SessionAlert
from ctxsieve_protocol.framing import MAX_MESSAGE_BYTES, Framer, frame

# -I keeps a workspace's own ctxsieve.py out. It also hides `pip install --user`, hence the folder.
_LAUNCH = "import site, sys; site.addsitedir(sys.argv.pop()); from ctxsieve.cli import main; main()"
_COMMAND = (sys.executable, "-I", "-c", _LAUNCH, "serve", str(Path(__file__).parents[2]))
_EXIT_SECONDS = 10


class Connection:
    """Starting does not block: requests queue up behind `initialize`, whose outcome is `ready`."""

    def __init__(
        self,
        root: Path | None,
        env: Mapping[str, str],
        on_alert: Callable[[SessionAlert], object] | None,
        command: Sequence[str] | None,
    ) -> None:
        self.on_alert = on_alert
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._waiting: dict[int, Future[Any]] = {}
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._failure: str | None = None
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - the reader closes it
        try:
            self.process = subprocess.Popen(
                command or _COMMAND,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env={**os.environ, **env},
            )
        except OSError as error:
            self._stderr.close()
            raise SidecarError(f"the sidecar could not be started: {error}") from None
        start = {"processId": os.getpid(), "rootUri": root and root.absolute().as_uri()}
        self.ready = self.request("initialize", json.dumps(start | {"capabilities": {}}).encode())
        threading.Thread(target=self._write, args=[self.process.stdin], daemon=True).start()
        self._reader = threading.Thread(target=self._read, args=[self.process.stdout], daemon=True)
        self._reader.start()

    def request(self, method: str, params: bytes) -> Future[Any]:
        """Cancelling the future withdraws the request."""
        future: Future[Any] = Future()
        with self._lock:
            if self._failure:
                raise SidecarError(self._failure)
            number = next(self._ids)
            body = _message(method, params, number)
            if len(body) > MAX_MESSAGE_BYTES:
                reason = f"the request is larger than the limit of {MAX_MESSAGE_BYTES:,} bytes"
                raise RequestError(ErrorCode.LIMIT_PASSED, reason)
            self._waiting[number] = future
            self._outbox.put(body)

        def withdraw(done: Future[Any]) -> None:
            if done.cancelled():
                self._outbox.put(_message("$/cancelRequest", b'{"id":%d}' % number))

        future.add_done_callback(withdraw)
        return future

    def close(self) -> None:
        """The sidecar answers what it still can, then exits at the end of its input."""
        with self._lock:
            self._failure = self._failure or "the client is closed"
        self._outbox.put(None)
        self._reader.join(_EXIT_SECONDS)
        self.process.kill()
        self._reader.join(_EXIT_SECONDS)

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while body := self._outbox.get():
                pipe.write(frame(body))
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        framer, reason = Framer(limit=sys.maxsize), None
        try:
            while data := os.read(pipe.fileno(), 2**18):
                for body in framer.feed(data):
                    self._receive(json.loads(body if isinstance(body, bytes) else b""))
        except SidecarError as error:
            reason = str(error)
        except (ValueError, LookupError, TypeError):
            reason = "the sidecar wrote something that is not its protocol"
        finally:
            pipe.close()
            self._end(reason)

    def _receive(self, message: dict[str, Any]) -> None:
        if "method" in message:
            if message["method"] == ALERT.name and self.on_alert:
                # On a thread of its own, so that the listener may call the sidecar.
                alert = SessionAlert.model_validate(message["params"])
                threading.Thread(target=self.on_alert, args=[alert]).start()
            return
        future = self._waiting[message["id"]]
        if future is self.ready:
            _check_start(message)
        del self._waiting[message["id"]]
        with suppress(InvalidStateError):  # it was cancelled
            if error := message.get("error"):
                future.set_exception(RequestError(error["code"], error["message"]))
            else:
                future.set_result(message["result"])

    def _end(self, reason: str | None) -> None:
        self._outbox.put(None)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(0 if reason else _EXIT_SECONDS)
        self.process.kill()
        status = self.process.wait()
        with self._stderr as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 500))
            said = log.read().decode(errors="replace").strip()
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        with self._lock:
            self._failure = self._failure or reason or f"the sidecar {how}\n{said}".strip()
        while self._waiting:
            with suppress(InvalidStateError):
                self._waiting.popitem()[1].set_exception(SidecarError(self._failure))


def _message(method: str, params: bytes, number: int | None = None) -> bytes:
    identity = b'"id":%d,' % number if number else b""
    return b'{"jsonrpc":"2.0",%b"method":"%b","params":%b}' % (identity, method.encode(), params)


def _check_start(answer: dict[str, Any]) -> None:
    if "error" in answer:
        raise SidecarError(f"the sidecar could not start: {answer['error']['message']}")
    version = answer["result"]["capabilities"]["experimental"]["ctxsieve"]["wireVersion"]
    if version != WIRE_VERSION:
        raise SidecarError(f"the sidecar has wire version {version}, this client {WIRE_VERSION}")
