"""Whether an agent can get back what is cut: by our tool, or by a command in its shell."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import replace

from ctxsieve.actions.in_text.style import Style, style_of
from ctxsieve.actions.roles import Verb, is_our_recall, role_by_name, roles_of
from ctxsieve.errors import ConfigError
from ctxsieve.providers import parse_request, render_request
from ctxsieve.providers.wire import Json
from ctxsieve.proxy.sessions import named_tools
from ctxsieve.transcript import Kind, Message, Role, Transcript

_BY_NAME = re.compile(r"ctxsieve[\W_]*recall(?![a-z])", re.I)
_HOW_TO = (
    '\n\nTo get the text behind a "recall HANDLE" marker, run `ctxsieve recall HANDLE`; '
    "narrow it with --start LINE --end LINE or --pattern REGEX."
)


def offers_recall(body: Json) -> bool:
    return bool(recall_tools(body))


def recall_tools(body: Json) -> list[str]:
    return [name for name, tool in named_tools(body) if _is_ours(name, tool)]


def check_command(environ: Mapping[str, str]) -> None:
    if shutil.which("ctxsieve", path=environ.get("PATH")) is None:
        raise ConfigError("--recall-by-command needs the ctxsieve command on PATH")


def with_command(format: str, body: Json, roles: Mapping[str, str]) -> Json | None:
    """The request, whose opening text now names the command. None for an agent without a shell.

    `roles` are those that the user has declared.
    """
    request = parse_request(format, body)
    if not _has_shell(request, roles):
        return None
    if preamble := _told(request.preamble):
        return render_request(format, replace(request, preamble=preamble))
    first = request.messages[0] if request.messages else None
    if first and first.role is not Role.ASSISTANT and (told := _told(first)):
        return render_request(format, replace(request, messages=(told, *request.messages[1:])))
    return None


def _is_ours(name: str, tool: Json) -> bool:
    """Codex declares its tools in the description of `exec`, through which it calls them."""
    description = str(tool.get("description"))
    if tool.get("name") == "exec":
        return bool(_BY_NAME.search(description))
    return bool(_BY_NAME.search(name)) or is_our_recall(description)


def _has_shell(request: Transcript, declared: Mapping[str, str]) -> bool:
    tools = request.preamble.of(Kind.TOOL)
    roles = roles_of([tool.text for tool in tools]) | dict(declared)
    return style_of(request) is Style.COMMANDS or any(
        (roles.get(tool.tool) or role_by_name(tool.tool, ("command",))) == Verb.SHELL
        for tool in tools
    )


def _told(message: Message) -> Message | None:
    if not (texts := [part for part in message.of(Kind.TEXT) if part.text]):
        return None
    last = texts[-1]
    return message.with_parts(
        part.with_text(part.text + _HOW_TO) if part is last else part for part in message.parts
    )
