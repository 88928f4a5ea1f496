"""The stable local address, for agents that take a base URL.

A URL under it names its agent and its provider, so nothing else needs to be kept:
`http://127.0.0.1:PORT/TOKEN/cline/https/api.anthropic.com/v1`. The token keeps out other users of
the machine, who could otherwise have placeholders restored for them.
"""

import os
import re
import secrets
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from ctxsieve.cover.files import TextFile
from ctxsieve.cover.places import cover_folder
from ctxsieve.errors import ConfigError

_ADDRESS = r"http://127\.0\.0\.1:\d{1,5}/[0-9a-f]{24}"
_REDIRECTED = re.compile(rf"{_ADDRESS}/(\w+)/(https?)/(.+)")
_PORTS = range(20_000, 30_000)  # below those that systems hand out for passing use


def address_file(state: Path) -> Path:
    return cover_folder(state) / "address"


def saved_address(state: Path) -> str | None:
    file = TextFile.read(address_file(state))
    if file.exists and not re.fullmatch(_ADDRESS, file.text.strip()):
        raise ConfigError(f"{file.path} holds no address. Delete it, and run `ctxsieve protect`")
    return file.text.strip() or None


def new_address() -> str:
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", secrets.choice(_PORTS)))
            return f"http://127.0.0.1:{probe.getsockname()[1]}/{secrets.token_hex(12)}"


def port_of(address: str) -> int:
    return urlsplit(address).port or 0


def redirected_url(address: str, agent: str, url: str) -> str:
    return f"{address}/{agent}/{original_url(url).replace('://', '/', 1)}"


def original_url(url: str) -> str:
    found = _REDIRECTED.fullmatch(url)
    return f"{found[2]}://{found[3]}" if found else url


def without_address(text: str, agent: str) -> str:
    """With each of the agent's redirected URLs as the provider's own again."""
    return re.sub(rf"{_ADDRESS}/{agent}/(https?)/", r"\1://", text)


@contextmanager
def turn_to_serve(state: Path, is_wanted: Callable[[], bool]) -> Iterator[None]:
    """Waits until no other process serves the address, or this one is no longer wanted."""
    lock = FileLock(cover_folder(state) / "address.lock")
    while is_wanted() and not lock.is_locked:
        with suppress(Timeout):
            lock.acquire(timeout=0.2, poll_interval=0.2)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def announced(state: Path, folders: Sequence[Path]) -> Iterator[None]:
    """Tells whichever process serves the address that these folders are open."""
    file = cover_folder(state) / "windows" / f"{os.getpid()}.txt"
    with FileLock(file.with_suffix(".lock")):
        TextFile(file, exists=False).write("\0".join(map(str, folders)))
        try:
            yield
        finally:
            file.unlink(missing_ok=True)


def open_folders(state: Path) -> list[Path]:
    """Those of every window that is open now."""
    folders = []
    for lock in sorted(cover_folder(state).glob("windows/*.lock")):
        file = lock.with_suffix(".txt")
        try:
            with FileLock(lock, blocking=False):  # its process has ended
                file.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)
        except Timeout:
            folders += [Path(name) for name in TextFile.read(file).text.split("\0") if name]
    return list(dict.fromkeys(folders))
