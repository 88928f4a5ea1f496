"""Gemini's contents, system instruction and tools, as parts."""

from collections import Counter
from typing import Any

from ctxsieve.providers.gemini.signatures import is_stand_in
from ctxsieve.providers.gemini.spelling import key_in, one_or_more
from ctxsieve.providers.wire import ItemReader, Json, Path
from ctxsieve.transcript import Kind, Role

NUMBERED = "#"  # a call without an id goes by its tool and its place, as in `read_file#2`
_ROLES = dict.fromkeys(("user", "function", "tool"), Role.USER) | {"model": Role.ASSISTANT}
_TEXT_RESULTS = ("output", "error", "result", "content")
_MEDIA = {"inlineData": "data", "fileData": "fileUri"}


def read(reader: ItemReader) -> Role:
    item = reader.item
    role = _ROLES.get(str(item.get("role") or "user").lower())
    if role is None:
        raise reader.error(("role",), "must be user or model")
    if "content" in item:
        raise reader.error(("content",), "must be `parts` in this format")
    _Parts(reader, role).read(item, ())
    return role


def read_preamble(reader: ItemReader) -> list[str]:
    request = reader.item
    for path, tool in one_or_more(reader, request.get("tools"), ("tools",)):
        key = key_in(tool, "functionDeclarations")
        for at, function in one_or_more(reader, tool.get(key), (*path, key)):
            reader.rest(function, at, (), kind=Kind.TOOL, tool=str(function.get("name")))
        reader.rest(tool, path, (key,))
    key = key_in(request, "systemInstruction")
    if isinstance(system := request.get(key), str):
        reader.text(Kind.TEXT, system, (key,), (key,))
    elif system is not None:
        _Parts(reader, Role.SYSTEM).read(reader.expect(system, dict, (key,)), (key,))
    return ["tools", key]


class _Parts:
    def __init__(self, reader: ItemReader, role: Role) -> None:
        self._reader, self._role = reader, role
        self._counts: Counter[str] = Counter()
        self._answering = ""  # older models get a result's media as the parts that follow it

    def read(self, content: Json, path: Path) -> None:
        for at, part in one_or_more(self._reader, content.get("parts"), (*path, "parts")):
            self._part(part, at)
        self._reader.rest(content, path, ("role", "parts"))

    def _part(self, part: Json, path: Path) -> None:
        reader, call_id = self._reader, ""
        known, signed = self._signature(part, path)
        if part.get(key := key_in(part, "functionCall")) is not None:
            call_id = self._call(part[key], (*path, key))
        elif part.get(key := key_in(part, "functionResponse")) is not None:
            call_id = self._answering = self._result(part[key], (*path, key))
        elif part.get(key := "text") is not None:
            if part.get("thought") and self._role is Role.ASSISTANT:
                reader.text(Kind.REASONING, part[key], (*path, key), path, signed=signed)
            else:
                reader.text(Kind.TEXT, part[key], (*path, key), path)
        elif key := self._media(part, path, self._answering):
            call_id = self._answering
        reader.rest(part, path, (*known, key), call_id)

    def _signature(self, part: Json, path: Path) -> tuple[list[str], bool]:
        """The field that it is in, and whether the model has signed this part."""
        key = key_in(part, "thoughtSignature")
        if self._role is not Role.ASSISTANT or not part.get(key):
            return [], False
        if is_stand_in(part[key]):  # clients add and remove these as turns go by
            return [key], False
        self._reader.text(Kind.REASONING, part[key], (*path, key), (*path, key), signed=True)
        return [key], True

    def _named(self, function: Any, path: Path) -> tuple[str, str]:
        """Its tool, and its id."""
        tool = self._reader.string(self._reader.expect(function, dict, path), path, "name")
        self._counts[tool] += 1
        return tool, str(function.get("id") or f"{tool}{NUMBERED}{self._counts[tool]}")

    def _call(self, call: Any, path: Path) -> str:
        reader, (tool, call_id) = self._reader, self._named(call, path)
        arguments = {} if call.get("args") is None else call["args"]
        reader.expect(arguments, dict, at := (*path, "args"))
        reader.json(Kind.CALL, arguments, at, path[:-1], call_id=call_id, tool=tool)
        reader.rest(call, path, ("id", "name", "args"), call_id)
        return call_id

    def _result(self, result: Any, path: Path) -> str:
        reader, (_, call_id) = self._reader, self._named(result, path)
        response, at, block = result.get("response"), (*path, "response"), path[:-1]
        if response is None:
            reader.absent(Kind.RESULT, block, call_id=call_id)
        else:
            fields = list(reader.expect(response, dict, at))
            about = {"call_id": call_id, "failed": bool(response.get("error"))}
            only = fields[0] if len(fields) == 1 else None
            if only in _TEXT_RESULTS and isinstance(response[only], str):
                reader.text(Kind.RESULT, response[only], (*at, only), block, **about)
            else:
                reader.json(Kind.RESULT, response, at, block, **about)
        for inner, part in one_or_more(reader, result.get("parts"), (*path, "parts")):
            reader.rest(part, inner, (self._media(part, inner, call_id),), call_id)
        reader.rest(result, path, ("id", "name", "response", "parts"), call_id)
        return call_id

    def _media(self, part: Json, path: Path, call_id: str) -> str:
        """The field that holds it, if any."""
        for name, field in _MEDIA.items():
            if isinstance(holder := part.get(key := key_in(part, name)), dict):
                inner, at = key_in(holder, field), (*path, key)
                source = holder.get(key_in(holder, "displayName"))
                about = {"call_id": call_id, "source": source if isinstance(source, str) else ""}
                self._reader.text(Kind.MEDIA, holder.get(inner), (*at, inner), path, **about)
                self._reader.rest(holder, at, (inner,), call_id)
                return key
        return ""
