"""Cursor. Its own servers call the model, so it is guarded through hooks."""

import re
from pathlib import Path

from ctxsieve.agents.agent import Agent, Environ, Hooks, Json
from ctxsieve.agents.logs.fields import as_text, call
from ctxsieve.privacy.attempt import Attempt

_EVENTS = (
    *("sessionStart", "beforeSubmitPrompt", "beforeReadFile", "beforeTabFileRead"),
    *("beforeShellExecution", "beforeMCPExecution", "preToolUse"),
)
_URI_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")  # on Windows, a root comes as /c:/work


def _config_folder(environ: Environ) -> Path:
    return Path.home() / ".cursor"


def _entry(posix: str, powershell: str, windows: bool) -> Json:
    return {"command": powershell if windows else posix, "timeout": 30, "failClosed": True}


def _read(payload: Json) -> Attempt:
    named = [payload.get("cwd"), *(payload.get("workspace_roots") or ())]
    folders = [_URI_DRIVE.sub("", folder) for folder in named if folder]
    attached = (
        it.get("file_path") or it.get("filePath") for it in payload.get("attachments") or ()
    )
    files = [file for file in (payload.get("file_path"), *attached) if file]
    if "tool_name" in payload:  # first, since an MCP call also has its server's `command`
        return Attempt(folders, call=call("", payload["tool_name"], payload.get("tool_input")))
    if "command" in payload:
        return Attempt(folders, call=call("", "shell", {"command": payload["command"]}))
    if files or "prompt" in payload or payload.get("hook_event_name") == "sessionStart":
        prompt, content = as_text(payload.get("prompt")), as_text(payload.get("content"))
        return Attempt(folders, prompt=prompt, files=files, content=content)
    raise ValueError("unknown event")


def _answer(payload: Json, reason: str | None) -> Json:
    event = payload.get("hook_event_name")
    if event == "sessionStart":
        return {}
    if "prompt" in payload:
        return {"continue": False, "user_message": reason} if reason else {"continue": True}
    return _denied(reason) if reason else {"permission": "allow"}


def _denied(reason: str) -> Json:
    return {"permission": "deny", "user_message": reason, "agent_message": reason}


AGENT = Agent(
    "cursor",
    "Cursor",
    _config_folder,
    commands=("cursor", "cursor-agent"),
    hooks=Hooks(
        file=lambda environ: _config_folder(environ) / "hooks.json",
        shared=True,
        events=_EVENTS,
        entry=_entry,
        read=_read,
        answer=_answer,
        denial=lambda reason: _denied(reason) | {"continue": False},
    ),
)
