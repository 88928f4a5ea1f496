"""`output/…`: one tool output, outside any session."""

from ctxsieve.actions import action_of
from ctxsieve.compaction.shorten import shorten
from ctxsieve.cost.tokenizers import in_counted_tokens
from ctxsieve.errors import CancelledError, log_internal
from ctxsieve.privacy.guard import Guard
from ctxsieve.session.first_sight import fitted
from ctxsieve.session.recall import Handles
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Message, Part, Role
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.context import CompactParams, CompactResult


def compact(
    guard: Guard, handles: Handles, workspace: Workspace, params: CompactParams
) -> CompactResult:
    call = Part(Kind.CALL, jsontext.dumps({"command": params.command or ""}), "call", "bash")
    step = Message(Role.TOOL, (call, Part(Kind.RESULT, params.text, "call")))
    call, result = (
        guard.learn(guard.snapshot([call]), [step]).message(step, {"call": call})[0].parts
    )
    text, action = result.text, action_of(call)
    handle = handles.keep(text, call)
    goal = guard.redact(params.goal or "").text
    try:
        if params.budget:
            budget = in_counted_tokens(params.budget, workspace.settings().model)
            short = fitted(text, action, handle, goal, budget * 9 // 10, params.exit_code)
        else:
            short = shorten(text, action, handle=handle, goal=goal, exit_code=params.exit_code)
    except CancelledError:
        raise
    except Exception as error:
        log_internal(error)
        warning = "Shortening failed, so the text is whole, though redacted."
        return CompactResult(text=text, handle=handle, warning=warning)
    return CompactResult(text=short.text if short else text, handle=handle)
