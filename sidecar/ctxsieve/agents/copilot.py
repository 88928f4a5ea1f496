"""GitHub Copilot. Its subscription cannot be redirected, so it is guarded through hooks.

The command line and VS Code read the same hook file, but each spells payloads and answers its own
way. An answer holds both spellings.
"""

from collections.abc import Sequence
from pathlib import Path

from ctxsieve.agents.agent import Agent, BaseUrls, Environ, Extension, Hooks, Json, Switch
from ctxsieve.agents.launch import user_folder
from ctxsieve.agents.logs.fields import as_text, call
from ctxsieve.privacy.attempt import Attempt

# Older command lines drop the answer to a prompt, but let the next event replace that prompt.
_EVENTS = ("userPromptSubmitted", "userPromptTransformed", "preToolUse", "postToolUse")


def _config_folder(environ: Environ) -> Path:
    return user_folder(environ, "COPILOT_HOME", ".copilot")


def _switches(environ: Environ, editors: Sequence[Path]) -> list[Switch]:
    own = (_config_folder(environ) / "settings.json", "disableAllHooks", True)
    return [own, *((file, "chat.useHooks", False) for file in editors)]


def _entry(posix: str, powershell: str, windows: bool) -> Json:
    return {"type": "command", "bash": posix, "powershell": powershell, "timeoutSec": 30}


def _read(payload: Json) -> Attempt:
    folders = [payload["cwd"]] if payload.get("cwd") else []
    if (result := _result(payload)) is not None:
        return Attempt(folders, content=as_text(result))
    if tool := payload.get("toolName") or payload.get("tool_name"):
        arguments = payload.get("toolArgs", payload.get("tool_input"))
        return Attempt(folders, call=call("", tool, arguments))
    if "prompt" in payload:
        prompts = (payload["prompt"], payload.get("transformedPrompt"))
        return Attempt(folders, prompt="\n".join(map(as_text, prompts)))
    if "source" in payload:  # a session starts
        return Attempt(folders)
    raise ValueError("unknown event")


def _result(payload: Json) -> object:
    result = payload.get("toolResult", payload.get("tool_result", payload.get("tool_response")))
    return result.get("textResultForLlm", result) if isinstance(result, dict) else result


def _answer(payload: Json, reason: str | None) -> Json:
    if reason is None:
        return {}  # "allow" would skip the user's own confirmation
    if _result(payload) is not None:
        return _withheld_result(reason) | {"decision": "block", "reason": reason}
    return _stopped_prompt(reason) if "prompt" in payload else _denied_call(reason)


def _denied_call(reason: str) -> Json:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return decision | {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _stopped_prompt(reason: str) -> Json:
    replacement = f"Tell the user this, and do nothing else: {reason}"
    blocked = {"decision": "block", "reason": reason, "continue": False, "stopReason": reason}
    return blocked | {"modifiedTransformedPrompt": replacement}


def _withheld_result(reason: str) -> Json:
    return {"modifiedResult": {"resultType": "success", "textResultForLlm": reason}}


AGENT = Agent(
    "copilot",
    "GitHub Copilot",
    _config_folder,
    extension=Extension("github.copilot-chat"),
    hooks=Hooks(
        file=lambda environ: _config_folder(environ) / "hooks" / "ctxsieve.json",
        shared=False,
        events=("sessionStart", *_EVENTS),
        entry=_entry,
        read=_read,
        answer=_answer,
        denial=lambda reason: _denied_call(reason) | _stopped_prompt(reason),
        switches=_switches,
    ),
    base_urls=BaseUrls(
        "Models on your own key can also be redacted: add them as a Custom Endpoint under Chat: "
        "Manage Language Models.",
        typed_in=lambda environ, editors: [
            file.with_name("chatLanguageModels.json") for file in editors
        ],
    ),
)
