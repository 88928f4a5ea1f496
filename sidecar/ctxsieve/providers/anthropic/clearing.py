"""Anthropic's own clearing of old tool results, which leaves signed reasoning valid."""

from collections.abc import Sequence

from ctxsieve.providers.provider import Clearing
from ctxsieve.providers.wire import Headers, Json, objects

BETA = "context-management-2025-06-27"
# Each clearing rewrites the cache behind it, so it has to be large to pay.
_EDIT = {
    "type": "clear_tool_uses_20250919",
    "clear_at_least": {"type": "input_tokens", "value": 30_000},
}


def _asked(body: Json) -> bool:
    return any(map(_is_clearing, _edits(body)))


def _add(headers: Headers, body: Json, spared: Sequence[str]) -> tuple[Headers, Json]:
    """The results of the `spared` tools stay, also where the caller asks for clearing itself."""
    if body.get("compaction"):  # the provider takes only one of the two
        return headers, body
    edits = _edits(body)
    if not _asked(body):
        given = [value for name, value in headers if name.lower() == "anthropic-beta"]
        betas = dict.fromkeys([*",".join(given).replace(",", " ").split(), BETA])
        others = [(name, value) for name, value in headers if name.lower() != "anthropic-beta"]
        headers, edits = [*others, ("anthropic-beta", ",".join(betas))], [*edits, _EDIT]
    edits = [_sparing(edit, spared) if _is_clearing(edit) else edit for edit in edits]
    management = (body.get("context_management") or {}) | {"edits": edits}
    return headers, body | {"context_management": management}


def _remove(body: Json) -> Json:
    rest = dict(body)
    management = rest.pop("context_management", None)
    edits = [edit for edit in _edits(body) if not _is_clearing(edit)]
    return rest | {"context_management": management | {"edits": edits}} if edits else rest


def _blamed(error: bytes) -> bool:
    return any(name in error for name in (b"context_management", b"clear_tool", BETA.encode()))


def _edits(body: Json) -> list[Json]:
    management = body.get("context_management")
    return objects(management.get("edits")) if isinstance(management, dict) else []


def _is_clearing(edit: Json) -> bool:
    return str(edit.get("type")).startswith("clear_tool_uses")


def _sparing(edit: Json, tools: Sequence[str]) -> Json:
    excluded = list(dict.fromkeys([*(edit.get("exclude_tools") or []), *tools]))
    return edit | {"exclude_tools": excluded} if excluded else edit


CLEARING = Clearing(_asked, _add, _remove, _blamed)
