"""The agent's own to-do list, as its planning tools leave it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ctxsieve.actions import arguments_of
from ctxsieve.progress.fitting import one_line
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Part

_TITLE_KEYS = ("content", "step", "subject", "title", "description")
_NUMBER = lazy_regex(r"#(\w+)")
_SCRIPTED = lazy_regex(
    r"""\bstep["']?\s*:\s*(["'`])(.{1,300}?)\1\s*,\s*["']?status["']?\s*:\s*["'`](\w+)"""
)


@dataclass(slots=True)
class Todo:
    title: str
    status: str  # pending, in_progress, completed; any other is off the list


class Todos:
    def __init__(self) -> None:
        self._items: dict[str, Todo] = {}

    def titles(self, *statuses: str) -> list[str]:
        return [todo.title for todo in self._items.values() if todo.status in statuses]

    def update(self, call: Part, result: str) -> None:
        arguments = arguments_of(call.text)
        listed = arguments.get("todos", arguments.get("plan"))
        if "input" in arguments:  # Codex calls its tools from JavaScript
            found = _SCRIPTED.findall(str(arguments["input"]))
            listed = [{"step": step, "status": status} for _, step, status in found] or None
        if isinstance(listed, list):
            items = (item for item in listed if isinstance(item, dict))
            self._items = {str(n): _todo(item) for n, item in enumerate(items, 1)}
        elif "taskId" in arguments:
            if todo := self._items.get(str(arguments["taskId"])):
                todo.status = str(arguments.get("status") or todo.status)
                todo.title = one_line(str(arguments.get("subject") or todo.title), 120)
        elif "subject" in arguments:
            number = _NUMBER.search(result[:200])
            self._items[number[1] if number else str(len(self._items) + 1)] = _todo(arguments)


def _todo(fields: Mapping[str, Any]) -> Todo:
    title = next((fields[key] for key in _TITLE_KEYS if fields.get(key)), "")
    return Todo(one_line(str(title), 120), str(fields.get("status") or "pending"))
