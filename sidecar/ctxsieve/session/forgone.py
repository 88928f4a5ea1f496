"""What a session could have saved, had its model been able to recall."""

from collections.abc import Mapping

from ctxsieve.cost.prices import dollars
from ctxsieve.session.first_sight import CutTexts, first_view
from ctxsieve.session.state import SessionState
from ctxsieve.text.markers import HANDLE_LENGTH
from ctxsieve.text.size import estimate_tokens
from ctxsieve.transcript import Kind, Message, Part
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.context import Forgone

MENDING = (
    "Give the model the recall tool (`recall_function` or `recall_tool` of the client, or "
    "`ctxsieve mcp`), or, if it has a local shell, start it with `ctxsieve run --recall-by-command`"
)
_WORTH_A_LOOK = 2000  # characters of a result
_WORTH_AN_ALERT = 1000  # tokens


class _WouldBe:
    """The share of each message that would go out. Folding would save more, and is left out."""

    def __init__(self) -> None:
        self.shares: dict[int, float] = {}

    def add(self, index: int, message: Message, calls: Mapping[str, Part]) -> None:
        if any(len(part.text) > _WORTH_A_LOOK for part in message.of(Kind.RESULT)):
            nowhere = CutTexts(lambda text: "0" * HANDLE_LENGTH)
            view, _ = first_view(message, calls, "", None, nowhere)
            if any(cut.handle for cut in view.cuts):
                whole = sum(estimate_tokens(part.text) for part in message.parts)
                self.shares[index] = 1 - sum(cut.tokens for cut in view.cuts) / whole


def shares_with_recall(state: SessionState) -> Mapping[int, float]:
    """By the index of each message that would have been cut."""
    return state.derived(_WouldBe).shares


def alerts_on(forgone: Forgone | None) -> list[Alert]:
    if forgone is None or forgone.tokens < _WORTH_AN_ALERT:
        return []
    price = f" ({dollars(forgone.cost, estimated=True)})" if forgone.cost else ""
    message = (
        f"Nothing can be cut, since the model could not recall it. That added ~{forgone.tokens:,} "
        f"tokens{price} to this request, and each later one carries them too. {MENDING}."
    )
    return [Alert(code="no-recall", message=message)]
