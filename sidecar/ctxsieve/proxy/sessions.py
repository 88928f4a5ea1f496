"""Which conversation a request belongs to, and which tools it offers."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from ctxsieve.agents.registry import agent_session, is_side_agent
from ctxsieve.providers.tools import GROUPS
from ctxsieve.providers.wire import Json, objects
from ctxsieve_protocol.proxy import SESSION_HEADER

_SESSION_HEADERS = ("session-id", "x-session-id")
_FAMILY = "proxy-"


def session_name(
    headers: Mapping[str, str], body: Json, items: Any, fingerprint: Callable[[str], str]
) -> str:
    if name := headers.get(SESSION_HEADER.lower()):
        return unquote(name)
    if name := agent_session(headers):
        if is_side_agent(headers, tool_names(body)):
            return f"{name}/{fingerprint(_opening(items))[:8]}"
        # Titles, summaries and web searches come under the same id, with one tool at most.
        return f"{name}/auxiliary" if len(list(named_tools(body))) < 2 else name
    for header in _SESSION_HEADERS:
        if header in headers:
            return f"session-{headers[header][:100]}"
    return f"{_FAMILY}{fingerprint(_opening(items))[:12]}"


def is_family(name: str, headers: Mapping[str, str]) -> bool:
    """Whether the name only says how a conversation begins, so that several may share it."""
    return name.startswith(_FAMILY) and SESSION_HEADER.lower() not in headers


def tool_names(body: Json) -> list[str]:
    return [str(tool.get("name")) for _, tool in named_tools(body)]


def named_tools(body: Json) -> Iterator[tuple[str, Json]]:
    for owner in (body, *objects(body.get("input"))):
        yield from _declared(owner, "")


def _declared(owner: Json, namespace: str) -> Iterator[tuple[str, Json]]:
    for entry in (entry for key in GROUPS for entry in objects(owner.get(key))):
        tool = entry["function"] if isinstance(entry.get("function"), dict) else entry
        name = f"{namespace}{tool.get('name')}"
        if any(key in tool for key in GROUPS):
            yield from _declared(tool, f"{name}." if "name" in tool else namespace)
        else:
            yield name, tool


def _opening(items: Any) -> str:
    """The first user message's words, which stay the same however they are spelt."""
    first = next((it for it in objects(items) if it.get("role") == "user" or "parts" in it), {})
    content = first.get("content") or first.get("parts")
    if isinstance(content, str):
        return content
    return "".join(str(block.get("text", "")) for block in objects(content))
