"""Anthropic's own clearing of old tool results, which leaves signed reasoning valid."""

from ctxsieve.providers.wire import Headers, Json

_BETA = "context-management-2025-06-27"
# Each clearing rewrites the cache behind it, so it has to be large to pay.
_EDIT = {
    "type": "clear_tool_uses_20250919",
    "clear_at_least": {"type": "input_tokens", "value": 30_000},
}


def with_clearing(headers: Headers, body: Json) -> tuple[Headers, Json]:
    management = body.get("context_management") or {}
    edits = management.get("edits") or []
    if any(str(edit.get("type")).startswith("clear_tool_uses") for edit in edits):
        return headers, body
    given = [value for name, value in headers if name.lower() == "anthropic-beta"]
    betas = dict.fromkeys([*",".join(given).replace(",", " ").split(), _BETA])
    others = [(name, value) for name, value in headers if name.lower() != "anthropic-beta"]
    return (
        [*others, ("anthropic-beta", ",".join(betas))],
        body | {"context_management": management | {"edits": [*edits, _EDIT]}},
    )
