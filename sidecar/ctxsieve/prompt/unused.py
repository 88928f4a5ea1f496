"""Which tools a new session can do without."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from ctxsieve.actions.roles import Verb, role_by_name, squashed
from ctxsieve.prompt.record import Choice, PromptRecord
from ctxsieve.workspace.settings import PromptSettings

# A project that was only read so far will be edited one day, and every marker needs recall.
_BASIC = (Verb.READ, Verb.EDIT, Verb.WRITE, Verb.SHELL, Verb.SEARCH)
# These load other tools, or end a task or a mode. The model must not have to look for them.
_STEERING = (
    *("toolsearch", "submit", "finish", "done", "finalanswer", "finalresult", "taskcomplete"),
    *("attemptcompletion", "structuredoutput", "exitplanmode", "planexit"),
)


def always_sent(tool: str, keep: Collection[str] = ()) -> bool:
    name = squashed(tool)
    return (
        "recall" in name
        or name in _STEERING
        or role_by_name(tool, ()) in _BASIC
        or any(fnmatchcase(tool, pattern) for pattern in keep)
    )


def choose(
    settings: PromptSettings, earlier: Sequence[PromptRecord], called: Collection[str]
) -> Choice:
    """A tool that no earlier session was offered is sent: nothing is known of it yet."""
    used = set(called).union(*(record.used for record in earlier))

    def unused(records: Sequence[PromptRecord]) -> set[str]:
        offered = {name for record in records for name in record.offered}
        return {name for name in offered - used if not always_sent(name, settings.keep)}

    # A dropped tool cannot be found again, so a mere chat is not evidence enough against it.
    worked = [record for record in earlier if record.used]
    return Choice(
        method=settings.unused_tools,
        deferrable=unused(earlier),
        droppable=unused(worked) if settings.unused_tools == "drop" else set(),
    )
