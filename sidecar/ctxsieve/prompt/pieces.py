"""Takes one session's fixed prompt apart. Every text is in exactly one piece."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ctxsieve.agents import prompts
from ctxsieve.providers.tools import Tool, declared
from ctxsieve.text import jsontext
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Kind, Message, Role
from ctxsieve_protocol.prompt import PromptKind

SKILL_LIST = "skill list"
_SERVER = lazy_regex(r"mcp__(.+?)(?:__|$)")
_FOLDER_ALIAS = lazy_regex(r"^[/\\]?(?:ws|(home))-[0-9a-f]{6}[/\\]")


@dataclass(frozen=True, slots=True)
class Piece:
    kind: PromptKind
    name: str
    text: str = ""
    namespace: str = ""
    built_in: bool = False  # a provider's own tool, whose use we may not see


def pieces_of(messages: Iterable[Message], loaded: Collection[str]) -> Iterator[Piece]:
    """`messages` are the preamble and those before the model's first. `loaded` names tools."""
    for message in messages:
        for part in message.parts:
            if part.kind is Kind.TEXT:
                own = message.role is Role.SYSTEM or bool(prompts.REMINDER.match(part.text))
                yield from _text_pieces(part.text, is_the_harness=own)
            elif part.kind is Kind.TOOL:
                for tool in declared({"tools": [jsontext.loads(part.text)]}):
                    yield from _tool_pieces(tool, tool.name in loaded)
            elif part.kind is Kind.OTHER and message.role is Role.SYSTEM and part.text[:1] == "{":
                for tool in declared(jsontext.loads(part.text)):
                    yield from _tool_pieces(tool, not tool.deferred)


def servers_of(pieces: Sequence[Piece], agent: str | None) -> dict[str, str]:
    """The MCP server of each tool that has one."""
    tools = {piece.name: piece.namespace for piece in pieces if piece.kind == "tool"}
    known = {"ctxsieve", *(piece.name for piece in pieces if piece.kind == "server")}
    if agent in prompts.BARE_SERVER_NAMES:
        prefixes = Counter(name.partition("_")[0] for name in tools if "_" in name)
        known |= {prefix for prefix, count in prefixes.items() if count > 1}
    servers = {}
    for name, namespace in tools.items():
        if marked := _SERVER.match(name) or _SERVER.match(namespace):
            servers[name] = marked[1]
        elif owners := [server for server in known if name.startswith(f"{server}_")]:
            servers[name] = max(owners, key=len)
    return servers


def _tool_pieces(tool: Tool, is_loaded: bool) -> Iterator[Piece]:
    entry = tool.entry
    if entry.get("type") in ("mcp", "url"):  # the provider lists its tools
        yield Piece("server", tool.name, jsontext.dumps(entry))
        return
    if tool.name == prompts.SCRIPT_TOOL and isinstance(entry.get("description"), str):
        inner, rest = _cut(prompts.SCRIPTED_TOOL, entry["description"])
        yield from (Piece("tool", match["name"], match[0]) for match in inner)
        entry = entry | {"description": rest}
    if tool.is_function or is_loaded:
        text = jsontext.dumps(entry) if is_loaded else ""
        yield Piece("tool", tool.name, text, tool.namespace, built_in=not tool.is_function)


def _text_pieces(text: str, *, is_the_harness: bool) -> Iterator[Piece]:
    for pattern in prompts.INSTRUCTION_FILES:
        files, text = _cut(pattern, text)
        yield from (Piece("instructions", _path(match), match[0]) for match in files)
    for pattern in prompts.SKILL_LISTS:
        lists, text = _cut(pattern, text)
        for listed in (match[0] for match in lists):
            for one in prompts.SKILLS:
                skills, listed = _cut(one, listed)
                yield from (Piece("skill", match["name"], match[0]) for match in skills)
            yield Piece("skills", SKILL_LIST, listed)
    if not is_the_harness:
        return
    for section, one in prompts.SERVER_NOTES:
        sections, text = _cut(section, text)
        for found in sections:
            servers, rest = _cut(one, found[0])
            yield from (Piece("server", match["name"], match[0]) for match in servers)
            text += rest
    names, text = _cut(prompts.DEFERRED_NAME, text)
    yield from (Piece("tool", match["name"], match[0]) for match in names)
    yield Piece("system", "system prompt", text)


def _cut(pattern: re.Pattern[str], text: str) -> tuple[list[re.Match[str]], str]:
    found = list(pattern.finditer(text))
    return found, pattern.sub("", text) if found else text


def _path(match: re.Match[str]) -> str:
    path = "/".join(filter(None, (match.groupdict().get("folder"), match["name"])))
    return _FOLDER_ALIAS.sub(lambda alias: "~/" if alias[1] else "", path)
