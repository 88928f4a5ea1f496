"""A session as a chain of tasks. Each begins when the user speaks."""

from dataclasses import dataclass

from ctxsieve.actions import action_of
from ctxsieve.agents.logs.run import Run
from ctxsieve.audit.steps import BilledStep
from ctxsieve.compaction.outcome import outcome_of
from ctxsieve.reading import is_prompt, whole_results
from ctxsieve.transcript import Part


@dataclass(slots=True)
class Task:
    requests: int = 0
    calls: int = 0
    failures: int = 0
    cost: float = 0


def extend_tasks(tasks: list[Task], run: Run, steps: list[BilledStep]) -> None:
    """`tasks` holds those of the session's earlier runs; a compaction can fall inside a task."""
    owners: dict[int, Task] = {}
    sent = 1 if run.compacted else 0  # its summary is no prompt
    for step in steps:
        if not tasks or any(map(is_prompt, run.messages[sent : step.reply])):
            tasks.append(Task())
        tasks[-1].requests += 1
        tasks[-1].cost += step.cost
        owners[step.reply], sent = tasks[-1], step.reply
    task, calls = None, dict[str, Part]()
    for index, message in enumerate(run.messages):
        task = owners.get(index, task)
        calls.update(message.calls())
        for result in whole_results(message):
            if task and (call := calls.get(result.call_id)):
                outcome = outcome_of(action_of(call), result.text, result.failed)
                task.calls += 1
                task.failures += bool(outcome.failed)
