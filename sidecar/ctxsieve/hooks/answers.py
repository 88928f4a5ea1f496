"""From an agent's payload to its answer. Whatever goes wrong on the way is a denial."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from threading import Event, Timer

from ctxsieve.agents.agent import Json
from ctxsieve.agents.registry import AGENTS
from ctxsieve.cancel import cancellable
from ctxsieve.cover.traffic import TrafficLog
from ctxsieve.errors import CancelledError, InputError, LimitError, SieveError, log_internal
from ctxsieve.privacy.attempt import Attempt
from ctxsieve.privacy.blocking import reason_to_block
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.redact import Redactor
from ctxsieve.text import jsontext
from ctxsieve.text.encoding import decode
from ctxsieve.workspace.files import MOST_TEXT, read_text
from ctxsieve.workspace.settings import find_root

_PATIENCE = 15  # seconds

GuardFor = Callable[[tuple[Path, ...]], Guard]


def answer(agent: str, data: bytes, cwd: Path, state: Path, guard_for: GuardFor) -> Json:
    """`cwd` is the hook's own, for payloads that name no folder."""
    hooks = AGENTS[agent].hooks
    if hooks is None:
        raise InputError(f"{agent} has no hooks")
    TrafficLog(state).note_agent(agent)
    undo = f"To go without ctxsieve, run `ctxsieve unprotect {agent}`."
    try:
        payload = jsontext.loads(decode(data))
        attempt = hooks.read(payload)
    except (ValueError, TypeError, AttributeError):
        return hooks.denial(f"ctxsieve stopped this, as it could not read the hook's input. {undo}")
    try:
        return hooks.answer(payload, _reason(attempt, cwd, guard_for))
    except Exception as error:
        cause = error if isinstance(error, SieveError) else log_internal(error)
        reason = f"ctxsieve stopped this, as it could not check it: {cause}. {undo}"
        return hooks.answer(payload, reason)


def _reason(attempt: Attempt, cwd: Path, guard_for: GuardFor) -> str | None:
    folders = [(cwd / folder).resolve() for folder in attempt.folders] or [cwd]
    guard = guard_for(tuple(dict.fromkeys(map(find_root, folders))))
    redactor = _snapshot_in_time(guard, attempt)
    located = replace(attempt, folders=[folder.as_posix() for folder in folders])
    return reason_to_block(located, redactor, _whole_text)


def _snapshot_in_time(guard: Guard, attempt: Attempt) -> Redactor:
    """An agent goes ahead when its hook times out, so this must say no before that."""
    expired = Event()
    timer = Timer(_PATIENCE, expired.set)
    timer.start()
    try:
        with cancellable(expired):
            return guard.snapshot([attempt.call] if attempt.call else [])
    except CancelledError:
        raise LimitError("the private files are still being indexed, so try again") from None
    finally:
        timer.cancel()


def _whole_text(path: str) -> str | None:
    text = read_text(path, MOST_TEXT)
    return text if Path(path).stat().st_size <= MOST_TEXT else None
