"""Session states in memory, for the modules that only decide."""

import hashlib

from ctxsieve import providers
from ctxsieve.session.first_sight import CutTexts
from ctxsieve.session.state import SessionState
from ctxsieve.session.summary import SessionSummary
from tests.runs import shell, source, user

TASK = [user("Tidy the project.")]


class Nothing:
    """An empty archive, and a redactor that finds nothing."""

    version = ""

    def fingerprint(self, *texts):
        return hashlib.sha256(repr(texts).encode()).hexdigest()

    def chain(self, head):
        return []

    def message(self, message, calls=None, **options):
        return None if calls is None else (message, ())


def state_of(messages):
    keep = CutTexts(lambda text: Nothing().fingerprint(text)[:10])
    state = SessionState(Nothing(), SessionSummary(name="s"), keep)
    state.extend(providers.parse_messages("openai-chat", messages), Nothing())
    return state


def sent(state):
    outgoing = [each for message in state.messages for each in message.outgoing()]
    return "\n".join(part.text for message in outgoing for part in message.parts)


def folded(state):
    return [step.number for step in state.steps if state.messages[step.start].view.folded]


def searches(count, start=0, lines=30):
    numbers = range(start, start + count)
    return [m for n in numbers for m in shell(f"s{n}", f"./find {n}", source(f"hit{n}", lines))]
