"""`output/…`: one tool output, outside any session."""

from typing import NamedTuple

from ctxsieve.actions import action_of
from ctxsieve.compaction import SMALL
from ctxsieve.errors import CancelledError, log_internal
from ctxsieve.privacy.guard import Guard
from ctxsieve.session.recall import Handles
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Message, Part, Role
from ctxsieve.workspace import Workspace


class Compacted(NamedTuple):
    """A `CompactResult`, which `exec` has no time to load."""

    text: str
    handle: str
    warning: str | None = None


def compact(
    guard: Guard,
    handles: Handles,
    workspace: Workspace,
    *,
    text: str,
    command: str | None,
    exit_code: int | None,
    goal: str | None,
    budget: int | None,
) -> Compacted:
    call = Part(Kind.CALL, jsontext.dumps({"command": command or ""}), "call", "bash")
    step = Message(Role.TOOL, (call, Part(Kind.RESULT, text, "call")))
    call, result = (
        guard.learn(guard.snapshot([call]), [step]).message(step, {"call": call})[0].parts
    )
    text, action = result.text, action_of(call)
    handle = handles.keep(text, call)
    if len(text) < SMALL and not budget:  # which spares loading the shorteners
        return Compacted(text=text, handle=handle)
    from ctxsieve.compaction.shorten import shorten
    from ctxsieve.cost.tokenizers import in_counted_tokens
    from ctxsieve.session.first_sight import fitted

    goal = guard.redact(goal or "").text
    try:
        if budget:
            budget = in_counted_tokens(budget, workspace.settings().model)
            short = fitted(text, action, handle, goal, budget * 9 // 10, exit_code)
        else:
            short = shorten(text, action, handle=handle, goal=goal, exit_code=exit_code)
    except CancelledError:
        raise
    except Exception as error:
        log_internal(error)
        warning = "Shortening failed, so the text is whole, though redacted."
        return Compacted(text=text, handle=handle, warning=warning)
    return Compacted(text=short.text if short else text, handle=handle)
