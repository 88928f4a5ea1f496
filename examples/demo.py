"""`make demo`: an agent's run on a small project, before and after ctxsieve.

The agent's steps are scripted, and their output is real. It all stays in a temporary folder.
"""

import json
import os
import random
import shutil
import string
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ctxsieve.client import Client, recall_tool
from ctxsieve_protocol.context import Report

TASK = "The bulk discount test fails. Find the cause and fix it."
MODEL = "claude-sonnet-4-5"  # only its prices are used
STEPS: list[tuple[str, dict[str, str]]] = [
    ("bash", {"command": "pytest -v"}),
    ("bash", {"command": "grep -rn 'bulk discount' README.md cart.py notes"}),
    ("read", {"path": "deploy.toml"}),
    ("read", {"path": "cart.py"}),
    ("edit", {"path": "cart.py", "old": "quantity > BULK_FROM", "new": "quantity >= BULK_FROM"}),
    ("bash", {"command": "pytest -v"}),
]
SHOWN_LINES = 9

console = Console(markup=False, highlight=False, emoji=False)


def make_project(root: Path) -> None:
    shutil.copytree(Path(__file__).with_name("shop"), root, ignore=lambda *_: ["__pycache__"])
    token = "ghp_" + "".join(random.choices(string.ascii_letters + string.digits, k=36))
    (root / "deploy.toml").write_text(f'branch = "main"\ntoken = "{token}"\n')


def run_tool(root: Path, tool: str, arguments: dict[str, str]) -> str:
    if tool == "bash":
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        env = os.environ | {"PATH": path, "COLUMNS": "80", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = arguments["command"]
        done = subprocess.run(command, shell=True, cwd=root, env=env, capture_output=True)
        return (done.stdout + done.stderr).decode()
    file = root / arguments["path"]
    if tool == "edit":
        file.write_text(file.read_text().replace(arguments["old"], arguments["new"]))
        return "Edited."
    return file.read_text()


def show(title: str, before: str, after: str) -> None:
    console.print(f"\n{title}", style="bold cyan")
    if before == after:
        return console.print("Sent as it is.", style="dim")
    lines = before.splitlines()
    if len(lines) > 2 * SHOWN_LINES:
        lines[SHOWN_LINES:-2] = [f"... {len(lines) - SHOWN_LINES - 2} more lines ..."]
    console.print("before", style="bold red")
    console.print("\n".join(f"  {line}" for line in lines), style="dim", soft_wrap=True)
    console.print("after", style="bold green")
    text = Text("\n".join(f"  {line}" for line in after.splitlines()))
    text.highlight_regex(r"\[ctxsieve: [^]]*\]|__SIEVE_\w+", "yellow")
    console.print(text, soft_wrap=True)


def summarize(reports: list[Report]) -> None:
    about = "~" * any(report.tokens.estimated for report in reports)
    tokens = [sum(r.tokens.before for r in reports), sum(r.tokens.after for r in reports)]
    costs = [r.cost for r in reports if r.cost]
    dollars = [sum(cost.before for cost in costs), sum(cost.after for cost in costs)]
    table = Table(f"All {len(reports)} requests", "before", "after", box=None, pad_edge=False)
    table.add_row("input tokens", *(f"{about}{count:,}" for count in tokens))
    table.add_row(f"their cost on {MODEL}, with caching", *(f"~${sum_:.4f}" for sum_ in dollars))
    console.print("", table)
    console.print("A verbose test log is an easy case: docs/figures.md has real runs.", style="dim")


def main(folder: Path) -> None:
    root = folder / "shop"
    make_project(root)
    messages: list[dict[str, Any]] = [{"role": "user", "content": TASK}]
    request = {"model": MODEL, "tools": [recall_tool("openai-chat")], "messages": messages}
    reports = []
    console.print(f"Task: {TASK}\nPrivate: notes/", style="bold")

    env = {"CTXSIEVE_HOME": str(folder / "state"), "CTXSIEVE_OFFLINE": "1"}
    with Client(root, env=env) as sieve:
        sieve.register(paths=["notes/"])
        for number, (tool, arguments) in enumerate(STEPS, 1):
            output = run_tool(root, tool, arguments)
            function = {"name": tool, "arguments": json.dumps(arguments)}
            call = {"id": f"call_{number}", "type": "function", "function": function}
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})

            bundle = sieve.bundle(session="demo", format="openai-chat", request=request)

            reports.append(bundle.report)
            title = f"{number}. {tool}: {next(iter(arguments.values()))}"
            show(title, output, bundle.request["messages"][-1]["content"])

        handle = next(cut.handle for cut in reports[0].cuts if cut.handle)
        console.print(f"\nNothing is lost: recall {handle}, lines 100 to 102", style="bold cyan")
        console.print(sieve.recall(handle=handle, start=100, end=102).text.rstrip(), soft_wrap=True)
    summarize(reports)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
