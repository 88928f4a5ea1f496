"""OpenAI's tool search, which GPT has from 5.4 on, but for the nano models."""

import re

from ctxsieve.providers.tools import Deferral
from ctxsieve.providers.wire import Json, objects

_MODEL = re.compile(r"gpt-(\d+)(?:\.(\d+))?(?!.*nano)(?:-.*)?")


def _is_search(tool: Json) -> bool:
    return tool.get("type") == "tool_search"


def _available(request: Json) -> bool:
    # A search that the harness runs would not find what we deferred.
    searches = filter(_is_search, objects(request.get("tools")))
    if any(search.get("execution") == "client" for search in searches):
        return False
    model = _MODEL.fullmatch(str(request.get("model")))
    return model is not None and (int(model[1]), int(model[2] or 0)) >= (5, 4)


DEFERRAL = Deferral(
    _available, {"type": "tool_search"}, _is_search, visible=("name", "description")
)
