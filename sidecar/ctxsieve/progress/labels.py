"""Short names for calls and paths."""

import re

from ctxsieve.actions import Action, action_of, arguments_of
from ctxsieve.progress.fitting import one_line
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Part

_ABOUT_KEYS = ("pattern", "query", "url", "description", "subject", "handle", "path")
_SCRIPTED_TOOL = lazy_regex(r"\bawait tools\.(\w+)|\b(ALL_TOOLS)\b")
_PLUMBING = lazy_regex(
    r"\A\s*cd \S+ *(?:&&|;|\n)\s*| 2>&1| ?\| ?(?:head|tail)(?: -\w+)?(?: \d+)?$|^#.*\n|\\\n", re.M
)
_HEREDOC = lazy_regex(r" ?<<-? ?['\"]?(\w+)['\"]?(.*)\n(?s:.*?)(?:\n\1$|\Z)", re.M)
_WORKSPACE = lazy_regex(r"(?:[A-Za-z]:)?[/\\]ws-[0-9a-f]{6}[/\\]")  # its folder, once redacted
_DEEP_PATH = lazy_regex(r"(?<![\w:/.])[\w.~-]*(?:/[\w.@-]+){2,}((?:/[\w.@-]+){2})")


def deed_of(call: Part) -> Action:
    """Like `action_of`, but Codex's JavaScript counts as a command only where it runs one."""
    action = action_of(call)
    return Action() if _SCRIPTED_TOOL.search(action.command[:2000]) else action


def label_of(call: Part) -> str:
    action = deed_of(call)
    if action.command and not action.command.startswith("*** "):
        return command_label(action.command)
    if paths := action.writes or action.reads:
        return short(f"{'edit' if action.writes else 'read'} {', '.join(paths)}")
    if scripted := _SCRIPTED_TOOL.search(call.text[:2000]):
        return scripted[1] or call.tool
    arguments = arguments_of(call.text)
    about = next((arguments[key] for key in _ABOUT_KEYS if arguments.get(key)), "")
    return short(f"{call.tool} {about}")


def command_label(command: str) -> str:
    lines = _PLUMBING.sub("", _HEREDOC.sub(r" <<…\2", command[:4000])).split("\n")
    return short("; ".join(line for line in lines if line.strip()) or command)


def short(text: str) -> str:
    return one_line(_DEEP_PATH.sub(r"…\1", relative(text[:600])), 120)


def relative(text: str) -> str:
    return _WORKSPACE.sub("", text)
