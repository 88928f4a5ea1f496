"""Anthropic's tool search, which Claude has from 4.5 on. A deferred tool is not billed."""

import re

from ctxsieve.providers.tools import Deferral
from ctxsieve.providers.wire import Json

# Not the names that clouds and gateways give these models: they ask for betas of their own.
_MODEL = re.compile(r"claude-[a-z]+-(\d+)(?:-(\d\d?))?(?:-\d{8}|-latest)?")


def _available(request: Json) -> bool:
    if "anthropic_version" in request:  # Vertex and Bedrock
        return False
    model = _MODEL.fullmatch(str(request.get("model")))
    return model is not None and (int(model[1]), int(model[2] or 0)) >= (4, 5)


DEFERRAL = Deferral(
    _available,
    search_tool={"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"},
    is_search=lambda tool: str(tool.get("type")).startswith("tool_search_tool"),
)
