"""A tool's role: as it was declared, else by its name, else by its schema.

A role lets a tool have real secrets, so a guess needs evidence that the tool works on this machine.
A tool with no role gets none, and a placeholder in its call is refused.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache
from typing import Any

from ctxsieve.actions import keys
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Message, Part, Transcript


class Verb(StrEnum):
    READ = "read"
    EDIT = "edit"  # changes part of a file
    WRITE = "write"  # replaces a whole file
    SHELL = "shell"
    SEARCH = "search"  # in local files
    FETCH = "fetch"  # reaches the network
    PLAN = "plan"  # to-do lists
    RECALL = "recall"  # one of ctxsieve's own tools
    OTHER = "other"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TOOLS = {
    Verb.READ: "read readfile view viewfile openfile readmanyfiles notebookread viewimage",
    Verb.EDIT: "edit editfile multiedit strreplace replace replaceinfile searchreplace applypatch "
    "applydiff patch insert notebookedit inserteditintofile replacestringinfile "
    "multireplacestringinfile strreplaceeditor strreplacebasededittool texteditor fileeditor",
    Verb.WRITE: "write writefile writetofile create createfile",
    Verb.SHELL: "bash sh shell exec execcommand executebash executecommand localshell powershell "
    "pwsh cmd run runcommand runshellcommand runterminalcmd shellcommand terminal writestdin wait "
    "bashoutput runinterminal",
    Verb.SEARCH: "grep glob ls list listdir listdirectory listfiles find searchfiles "
    "searchfilecontent grepsearch codebasesearch",
    Verb.FETCH: "fetch webfetch websearch googlewebsearch browse browser",
    Verb.PLAN: "todowrite todoread writetodos updateplan taskcreate taskupdate",
}
_VERBS = {name: verb for verb, names in _TOOLS.items() for name in names.split()}

_SHELLS = _words("bash cmd powershell pwsh sh shell terminal zsh")
_RUNS = _words("command commands exec execute process run spawn")
_CHANGES = _words(
    "append apply change create edit insert modify overwrite patch put replace rewrite save write "
    "update"
)
_READS = _words("cat display get load open print read return show view")
_LOOKS = _words("fetch find glob grep lookup search")
_ACTS = (_CHANGES - {"apply"}) | _RUNS | _words("add delete move post publish remove send upload")
_ELSEWHERE = _words(
    """
    api azure bitbucket bucket channel cloud confluence database db discord drive dropbox email ftp
    gcs gist github gitlab http issue jira mail notion post pr publish redis remote s3 sftp share
    slack sql ssh ticket upload url web wiki
    """
)
_OTHER_COMMANDS = _words("browser javascript python skill slash vscode")
_SCHEMA_FIELDS = ("input_schema", "inputSchema", "parameters", "parametersJsonSchema")


def words_of(text: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])", text)}


def squashed(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


def is_our_recall(description: str) -> bool:
    """Frameworks rename tools and rework their schemas, but keep these words."""
    return '"recall HANDLE" marker' in description


def role_by_name(tool: str, parameters: Collection[str]) -> Verb:
    """`parameters` are the names of a call's arguments, which must bear the name out."""
    name = squashed(tool)
    if "ctxsieve" in name or (name == "recall" and "handle" in parameters):
        return Verb.RECALL
    verb = _VERBS.get(name)
    if verb in (Verb.SEARCH, Verb.FETCH, Verb.PLAN):
        return verb
    words = words_of(tool)
    # An MCP server's `write_file` may be on any machine, and only its schema can tell.
    if "mcp" in words or words & _ELSEWHERE or keys.lead_elsewhere(parameters):
        return Verb.OTHER
    by_shape = role_by_shape(parameters)
    is_shell = bool(words & _SHELLS)
    if verb is Verb.SHELL or (verb is None and is_shell and words & _RUNS):
        return Verb.OTHER if keys.hold_code(parameters) and not is_shell else Verb.SHELL
    if verb:
        return Verb.WRITE if verb is Verb.EDIT and by_shape is Verb.WRITE else verb
    if (by_shape is Verb.SHELL or "script" in parameters) and (is_shell or words & _RUNS):
        return Verb.OTHER if words & _OTHER_COMMANDS else Verb.SHELL
    if by_shape in (Verb.EDIT, Verb.WRITE) and words & _CHANGES:
        return _changing(words, by_shape)
    has_text = "files" in parameters or any(map(keys.is_content, parameters))
    if has_text and words & {"file", "files"} and words & _CHANGES:
        return Verb.WRITE if words & {"create", "put", "save", "write"} else Verb.EDIT
    if by_shape is Verb.READ and words & _READS and words & {"file", "files", "read"}:
        return by_shape
    return Verb.OTHER


def role_by_shape(parameters: Collection[str]) -> Verb:
    """What a tool with these parameters would be, were it on this machine."""
    has_path = any(map(keys.is_path, parameters))
    if any(map(keys.is_change, parameters)) and (has_path or keys.hold_patch(parameters)):
        return Verb.EDIT
    if has_path and any(map(keys.is_content, parameters)):
        return Verb.WRITE
    if any(keys.is_command(it) and it != "script" for it in parameters):  # of any language
        return Verb.SHELL
    return Verb.READ if has_path else Verb.OTHER


def _changing(words: set[str], verb: Verb) -> Verb:
    return Verb.EDIT if words & {"append", "appends", "insert", "inserts"} else verb


def role_by_schema(tool: str, description: str, properties: Mapping[str, Any]) -> Verb:
    if is_our_recall(description) and "handle" in properties:
        return Verb.RECALL
    sentence = re.split(r"(?<=[.!])\s|\n", description.strip(), maxsplit=1)[0][:300]
    words = words_of(f"{tool} {sentence}")
    words |= {word.removesuffix(ending) for word in words for ending in ("s", "es")}
    parameters = [_plain_name(name, schema) for name, schema in properties.items()]
    by_shape = role_by_shape(parameters)
    if _only_looks(words) and by_shape in (Verb.READ, Verb.OTHER):
        return Verb.SEARCH if words & {"file", "grep", "glob"} else Verb.FETCH
    if words & _ELSEWHERE or words & {"send", "server"} or keys.lead_elsewhere(properties):
        return Verb.OTHER
    texts = [name for name, it in properties.items() if _is_text(it) and not keys.is_label(name)]
    if by_shape is Verb.OTHER and words & _SHELLS and words & _RUNS and texts:
        return Verb.SHELL
    if by_shape is Verb.OTHER and "file" in words and words & _CHANGES and len(texts) == 2:
        return _changing(words, Verb.WRITE)
    if by_shape is Verb.SHELL and words & _OTHER_COMMANDS and not words & _SHELLS:
        return Verb.OTHER
    if by_shape is Verb.READ and (not words & _READS or words & _ACTS):
        return Verb.OTHER
    return _changing(words, by_shape) if by_shape is Verb.WRITE else by_shape


def _is_text(schema: Any) -> bool:
    return not isinstance(schema, dict) or (
        re.search("string|array", str(schema.get("type", "string")), re.I) is not None
        and "enum" not in schema
    )


def _plain_name(name: str, schema: Any) -> str:
    """A parameter with an odd name goes by what its description says that it is."""
    if not _is_text(schema):
        return "" if keys.is_command(name) or keys.is_content(name) else name
    said = str(schema.get("description", "")).lower()[:80] if isinstance(schema, dict) else ""
    if any(test(name) for test in (keys.is_path, keys.is_content, keys.is_change, keys.is_label)):
        return name
    for plain, sign in (
        ("command", r"\b(?:shell|bash) (?:command|script)|\bcommand (?:line|to (?:run|execute))"),
        ("content", r"\bcontents?\b|\btext to write"),
        ("path", r"\bfile ?(?:path|name)|\bpath\b|\bfile to "),
    ):
        if re.search(sign, said) and not keys.is_folder(name):
            return plain
    return name


def _only_looks(words: Collection[str]) -> bool:
    return not _LOOKS.isdisjoint(words) and _ACTS.isdisjoint(words)


def is_lookup(tool: str) -> bool:
    """Whether its name says that it fetches or searches, and nothing more."""
    return _only_looks(words_of(tool.rpartition("__")[2]))


def roles_of(tools: Collection[str]) -> dict[str, str]:
    """For the JSON texts of tools' schemas: the roles that their names do not give."""
    return dict(pair for text in tools for pair in _roles_in(text))


@lru_cache(maxsize=1024)
def _roles_in(text: str) -> tuple[tuple[str, str], ...]:
    try:
        schemas = list(_schemas(jsontext.loads(text)))
    except ValueError:
        return ()
    found = (
        (name, role_by_schema(name, description, properties))
        for name, description, properties in schemas
        if (is_our_recall(description) and role_by_name(name, properties) is not Verb.RECALL)
        or (
            squashed(name) not in _VERBS
            and role_by_name(name, properties) is Verb.OTHER
            and not is_lookup(name)
        )
    )
    return tuple((name, str(verb)) for name, verb in found if verb is not Verb.OTHER)


def _schemas(value: Any) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    """Each provider wraps a tool in its own way, around the same three fields."""
    if isinstance(value, dict) and isinstance(value.get("name"), str) and "tools" not in value:
        schema = next((value[field] for field in _SCHEMA_FIELDS if value.get(field)), None)
        properties = schema.get("properties") if isinstance(schema, dict) else None
        if isinstance(properties, dict):
            yield value["name"], str(value.get("description") or ""), properties
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _schemas(inner)


def with_role(call: Part, roles: Mapping[str, str]) -> Part:
    role = roles.get(call.tool, "") if call.kind is Kind.CALL else ""
    return call if role == call.role else replace(call, role=role)


def with_roles(transcript: Transcript, roles: Mapping[str, str]) -> Transcript:
    """Each call then carries its tool's role to wherever it is judged."""

    def marked(message: Message) -> Message:
        parts = tuple(with_role(part, roles) for part in message.parts)
        is_same = all(new is old for new, old in zip(parts, message.parts, strict=True))
        return message if is_same else replace(message, parts=parts)

    return replace(transcript, messages=tuple(map(marked, transcript.messages)))
