import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Thread
from typing import NoReturn

import click

from ctxsieve.cli import io
from ctxsieve.text.encoding import decode
from ctxsieve.text.markers import marker

_KEPT_BYTES = 16_000_000  # from each end of the output
_LINGER = 0.5  # seconds to wait for a background process that still holds the output open


@click.command("exec", context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option("--goal", help="What you are after. Lines that name it are kept.")
@click.option(
    "--budget", type=click.IntRange(min=1), metavar="TOKENS", help="The most tokens to print."
)
@io.json_option
def command(words: tuple[str, ...], goal: str | None, budget: int | None, as_json: bool) -> None:
    """Run a command, and print its output redacted and shortened.

    A single argument is a line for the shell: ctxsieve exec -- 'make && make test'.
    `ctxsieve recall HANDLE` prints what was cut. The exit status is the command's.
    """
    from ctxsieve.base_service import BaseService, despite_damage

    service = BaseService()
    service.guard.snapshot()  # broken privacy settings must stop us before the command has run
    output, code = _run(words)
    if not (output or as_json):
        _exit_like(code)
    from ctxsieve.methods.output import compact

    line = words[0] if len(words) == 1 else shlex.join(words)
    compacting = partial(compact, service.guard, service.handles, service.workspace)
    result = despite_damage(
        lambda: compacting(text=output, command=line, exit_code=code, goal=goal, budget=budget)
    )
    if as_json:
        io.print_json(result._asdict() | {"exitCode": code})
    elif result.text:
        ends_line = result.text.endswith("\n") or result.text == output
        io.print_text(result.text if ends_line else result.text + "\n")
    if result.warning:
        click.echo(result.warning, err=True)
    _exit_like(code)


def _run(words: tuple[str, ...]) -> tuple[str, int]:
    """Standard output and error together, and the exit code, which is negative for a signal."""
    program = shutil.which(words[0])  # on Windows it also finds npm.cmd
    in_shell = len(words) == 1 and program is None
    with _caught_signals() as caught:
        try:
            child = subprocess.Popen(
                words[0] if in_shell else [program or words[0], *words[1:]],
                shell=in_shell,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except FileNotFoundError:
            return f"{words[0]}: command not found\n", 127
        except OSError as error:
            return f"{words[0]}: {error.strerror}\n", 126
        assert child.stdout
        output = _Output(child.stdout.fileno())
        output.start()
        while child.returncode is None:
            while caught:
                child.send_signal(caught.pop())
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.1)
    output.join(_LINGER)
    return output.text(), child.returncode


@contextmanager
def _caught_signals() -> Iterator[list[int]]:
    """The signals to pass on. We outlive them, to print the output up to the interruption."""
    caught: list[int] = []

    def catch(number: int, _: object) -> None:
        # A terminal sends Ctrl-C to the child itself, and a second one would cut its cleanup short.
        if number != signal.SIGINT or not (os.isatty(0) or os.isatty(2) or os.name == "nt"):
            caught.append(number)

    numbers = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    heeded = [n for n in numbers if signal.getsignal(n) != signal.SIG_IGN]  # as nohup leaves them
    before = {number: signal.signal(number, catch) for number in heeded}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _exit_like(code: int) -> NoReturn:
    if code < 0 and sys.platform != "win32":
        import resource

        sys.stdout.flush()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # our memory holds the unredacted output
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    sys.exit(code)


class _Output(Thread):
    """Reads a pipe into bounded memory. Unredacted output never touches the disk."""

    def __init__(self, pipe: int) -> None:
        super().__init__(daemon=True)
        self._pipe, self._dropped = pipe, 0
        self._head, self._tail = bytearray(), bytearray()

    def run(self) -> None:
        while chunk := os.read(self._pipe, 1 << 16):
            (self._head if len(self._head) < _KEPT_BYTES else self._tail).extend(chunk)
            if (excess := len(self._tail) - _KEPT_BYTES) > 0:
                del self._tail[:excess]
                self._dropped += excess

    def text(self) -> str:
        head, tail = bytes(self._head), bytes(self._tail)
        if not self._dropped:
            return decode(head + tail) if head else ""
        # Whole lines only: half of a secret would not be recognised.
        lost = marker(f"about {self._dropped:,} bytes were too many to keep, and are lost", None)
        start, end = head.rpartition(b"\n")[0], tail.partition(b"\n")[2]
        return f"{decode(start)}\n{lost}\n{decode(end)}"
