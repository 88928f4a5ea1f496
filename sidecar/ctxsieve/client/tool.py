"""The recall tool that a harness offers its model, so that nothing that was cut is lost."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from ctxsieve.client.errors import RequestError
from ctxsieve_protocol.base import ErrorCode, Format, Method, Params
from ctxsieve_protocol.context import RECALL, RecallParams, RecallResult
from ctxsieve_protocol.session import SEARCH, SearchParams, SearchResult

RECALL_TOOL = "ctxsieve_recall"

Arguments = Mapping[str, Any] | str
"""As the provider gives them: decoded, or JSON text."""

# Terse, since it is paid for on every request.
_BY_HANDLE = (
    'Get the text behind a "recall HANDLE" marker; narrow it by lines (start, end) or a regex '
    "pattern."
)
_DESCRIPTION = (
    f"{_BY_HANDLE} Or give only a query, to search all earlier messages and output by keywords."
)
_FIELDS = {
    "handle": "string",
    "start": "integer",
    "end": "integer",
    "pattern": "string",
    "page": "integer",
}
_PAGE = 8000  # tokens; harnesses cut or refuse a result from about 10,000 on
_USAGE = "give a handle, with optional start, end (lines from 1), pattern or page; or give a query"
_NEEDS_A_HANDLE = "give the handle from a marker; there is no search by query here"


def recall_tool(format: Format) -> dict[str, Any]:
    """An entry for the `tools` of a request in this format."""
    kinds = _FIELDS | {"query": "string"}
    schema = {"type": "object", "properties": {name: {"type": kinds[name]} for name in kinds}}
    about = {"name": RECALL_TOOL, "description": _DESCRIPTION}
    definitions: dict[str, dict[str, Any]] = {
        "anthropic": {**about, "input_schema": schema},
        "gemini": {"functionDeclarations": [{**about, "parameters": schema}]},
        "openai-chat": {"type": "function", "function": {**about, "parameters": schema}},
        "openai-responses": {"type": "function", **about, "parameters": schema, "strict": False},
    }
    if format not in definitions:
        raise ValueError(f"format must be one of {', '.join(definitions)}")
    return definitions[format]


def recall_function(answer: Callable[[Arguments], str]) -> Callable[..., str]:
    """Frameworks make a tool of a function's name, docstring and signature."""

    def ctxsieve_recall(
        handle: str,
        start: int | None = None,
        end: int | None = None,
        pattern: str | None = None,
        page: int | None = None,
    ) -> str:
        return answer(
            {"handle": handle, "start": start, "end": end, "pattern": pattern, "page": page}
        )

    # No query: it does not know its session, and must not search other people's conversations.
    ctxsieve_recall.__doc__ = _BY_HANDLE
    return ctxsieve_recall


def request(arguments: Arguments, session: str | None) -> tuple[Method[Any, Any], Params]:
    try:
        given = json.loads(arguments) if isinstance(arguments, str) else arguments
        # Models fill unused fields with null, "" or 0.
        fields = {name: given[name] for name in _FIELDS if given.get(name)}
        if "handle" in fields:
            return RECALL, RecallParams(**fields, budget=_PAGE)
        if session is None:
            raise RequestError(ErrorCode.INVALID_PARAMS, _NEEDS_A_HANDLE)
        return SEARCH, SearchParams(query=given.get("query") or "", session=session)
    except (json.JSONDecodeError, ValidationError, AttributeError):
        raise RequestError(ErrorCode.INVALID_PARAMS, _USAGE) from None


def answer(result: RecallResult | SearchResult) -> str:
    if isinstance(result, RecallResult):
        return result.text or "No such lines."
    found = (
        f"{hit.source} (recall {hit.handle}, lines {hit.start}-{hit.end})\n{hit.text}"
        for hit in result.hits
    )
    return "\n\n".join(found) or "Nothing matches."


def explain_or_raise(error: RequestError) -> str:
    """The model can mend its own call, but not a broken store or a dead sidecar."""
    if error.code in (ErrorCode.INVALID_PARAMS, ErrorCode.NOT_FOUND):
        return f"Error: {error}"
    raise error
