"""The hook command. It imports nothing of the engine."""

import json
import os
import subprocess
import sys
import threading
import time
import zlib
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection
from pathlib import Path

from ctxsieve.cover.places import hook_endpoints
from ctxsieve.errors import log

# Agents let a hook pass that runs out of their time, so ours runs out first.
_PATIENCE = 20  # seconds


def ask(state: Path, agent: str) -> int:
    """Prints the answer to the payload on stdin. On failure, the hook's command prints a denial."""
    timer = threading.Timer(_PATIENCE, _give_up)
    timer.daemon = True
    timer.start()
    question = json.dumps({"agent": agent, "cwd": str(Path.cwd()), "environ": dict(os.environ)})
    try:
        payload = sys.stdin.buffer.read()
        with connect(state.resolve()) as server:
            server.send_bytes(question.encode())
            server.send_bytes(payload)
            sys.stdout.buffer.write(server.recv_bytes())
    except (OSError, EOFError):
        log("the hook server did not answer; see `ctxsieve doctor`")
        return 1
    return 0


def endpoint_file(state: Path) -> Path:
    """Named after this installation as it is now, so that an upgrade gets a new server."""
    installed = f"{sys.executable} {Path(__file__).stat().st_ctime_ns}"
    return hook_endpoints(state) / f"{zlib.crc32(os.fsencode(installed)):08x}.json"


def connect(state: Path) -> Connection:
    started = None
    while True:
        with suppress(OSError, ValueError, EOFError, AuthenticationError):
            address, key = json.loads(endpoint_file(state).read_bytes())
            return Client(address, authkey=bytes.fromhex(key))
        if started and started.poll():
            raise ChildProcessError
        if not started or started.poll() == 0:  # it found another, which may have been leaving
            started = start_server(state)
        time.sleep(0.02)


def start_server(state: Path) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-E", "-P", "-m", "ctxsieve.hooks.server", str(state)],
        cwd=state.anchor,  # so that it holds no project's folder open
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )


def _give_up() -> None:
    log(f"the hook had no answer within {_PATIENCE} s")
    os._exit(1)
