"""What a request is charged for, beyond the token counts at the top of its usage."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ctxsieve.cost.names import TIERS
from ctxsieve.cost.prices import Usage
from ctxsieve.providers.wire import Json, objects
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Message


class Charges(NamedTuple):
    usage: Usage
    tier: str | None = None  # "standard", or one with a price of its own; None is as requested
    iterations: Sequence[tuple[str | None, Usage]] = ()  # further model calls, each by its model
    model: str | None = None  # the one that answered in place of the requested one


def tier_named(name: object) -> str | None:
    if not name or name == "auto":
        return None
    return str(name) if name in TIERS else "standard"


def deferred_tools(
    request: Json, preamble: Message, loaded: Callable[[Json], Collection[str]]
) -> list[str]:
    """The schemas that the provider keeps from the model, and off the bill, until it loads them."""
    tools = objects(request.get("tools"))
    names = {str(tool.get("name")) for tool in tools if tool.get("defer_loading")}
    if names:
        names -= set(loaded(request))
    inner = (
        each for t in tools if str(t.get("name")) not in names for each in objects(t.get("tools"))
    )
    return [
        *(part.text for part in preamble.of(Kind.TOOL) if part.tool in names),
        *(jsontext.dumps(tool) for tool in inner if tool.get("defer_loading")),
    ]
