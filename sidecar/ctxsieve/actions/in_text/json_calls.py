"""Finds a call that a model writes as JSON, whatever document stands around it.

Harnesses nest their calls in many ways, but the arguments are always the members of one object.
"""

import json
import re
from typing import Any, NamedTuple

from ctxsieve.actions import keys
from ctxsieve.actions.roles import Verb, role_by_shape
from ctxsieve.text.patterns import lazy_regex

_TOOL_KEYS = ("tool", "tool_name", "action", "function")
_NAMING = ("name", *_TOOL_KEYS)
_NAMED = lazy_regex(
    rf'(?:"(?:{"|".join(_NAMING)})"\s*:\s*"|^Action: *)([\w.-]{{1,80}})[^}}\n]*+', re.M
)
_HOLDS_ARGUMENTS = lazy_regex(
    r'(?:"(?:arguments|args|parameters|params|(?:action_|tool_)?input)"\s*|Action Input):\s*\{\s*\Z'
)
_ANSWERS = lazy_regex(r"(?i)answer|respon[ds]|finish|complet|^ask")  # these speak to the user
_IN_OBJECT = lazy_regex(r"[{,]\s*\Z")
_KEY = lazy_regex(r'\s*"([^"\\\n]{1,80})"\s*:\s*')
_AFTER_VALUE = lazy_regex(r"\s*([,}])")
_DECODER = json.JSONDecoder(strict=False)
_BY_SHAPE = {
    Verb.SHELL: "bash",
    Verb.WRITE: "write_file",
    Verb.EDIT: "edit_file",
    Verb.READ: "read_file",
}


class Members(NamedTuple):
    end: int
    tool: str  # empty if they are mere data
    closed: bool  # their object ends after them


def call_at(text: str, start: int, key: str) -> Members | None:
    """The members from `key`, which stands at `start`, on. None if no call can begin there."""
    before = text[max(0, start - 200) : start]
    is_wrapped = _HOLDS_ARGUMENTS.search(before) is not None
    tests = (keys.is_path, keys.is_command, keys.is_typed, keys.is_content, keys.is_change)
    may_begin = is_wrapped or key in _TOOL_KEYS or any(test(key) for test in tests)
    if not may_begin or not _IN_OBJECT.search(before):
        return None
    values, end, closed = _members(text, start)
    nested = (it for name, it in values.items() if name == key or key in _TOOL_KEYS)
    if not is_wrapped and any(map(_holds_objects, nested)):
        return None if closed else Members(end, "", closed)  # the calls are further in
    plain = [name for name, it in values.items() if not _holds_objects(it) or keys.is_change(name)]
    shape = Verb.SHELL if "keystrokes" in plain else role_by_shape(plain)
    stated = (it for name, it in values.items() if name in _TOOL_KEYS and isinstance(it, str))
    name = tool_named(before) or next(stated, "")
    if _ANSWERS.search(name):
        return Members(end, "", closed)
    is_call = shape in _BY_SHAPE or (name and (is_wrapped or key in _TOOL_KEYS))
    return Members(end, (name or _BY_SHAPE[shape]) if is_call else "", closed)


def tool_named(before: str) -> str:
    """The tool that was named last, unless an object has ended since."""
    return next(reversed(_NAMED.findall(before.rpartition("}")[2])), "")


def _members(text: str, start: int) -> tuple[dict[str, Any], int, bool]:
    values: dict[str, Any] = {}
    at = end = start
    while key := _KEY.match(text, at):
        try:
            values[key[1]], end = _DECODER.raw_decode(text, key.end())
        except (ValueError, RecursionError):
            break
        if not (after := _AFTER_VALUE.match(text, end)):
            break
        if after[1] == "}":
            return values, end, True
        at = after.end()
    return values, end, False


def _holds_objects(value: Any) -> bool:
    return any(isinstance(it, dict) for it in (value if isinstance(value, list) else [value]))
