from typing import TYPE_CHECKING

import click

from ctxsieve.cli import io
from ctxsieve.cost.prices import dollars

if TYPE_CHECKING:
    from ctxsieve_protocol.prompt import AgentPrompt, PromptItem

_KINDS = {"instructions": "file", "server": "MCP server", "system": "", "skills": ""}


@click.command("prompt")
@click.option("--all", "everything", is_flag=True, help="List each skill and MCP tool too.")
@io.json_option
def command(everything: bool, as_json: bool) -> None:
    """Show what tools, skills and instruction files cost.

    These go out with every request, used or not. The figures come from this workspace's sessions.
    """
    from ctxsieve_protocol.base import NoParams
    from ctxsieve_protocol.prompt import PROMPT_COSTS

    costs = io.open_service().call(PROMPT_COSTS, NoParams())
    if as_json:
        return io.print_json(costs)
    if not costs.prompts:
        return click.echo("No prompts yet. Run an agent here through ctxsieve first.")
    console = io.console()
    for prompt in costs.prompts:
        console.print(_heading(prompt, costs.estimated), style="bold")
        table = io.table("name", "kind", ">tokens", ">sent", ">cost", "used")
        for item in prompt.items:
            if everything or item.parent is None:
                name = f"  {item.name}" if item.parent else item.name
                sizes = (f"{size:,}" for size in (item.tokens, item.sent_tokens))
                cost = dollars(item.dollars, estimated=True)
                kind = _KINDS.get(item.kind, item.kind)
                table.add_row(name, kind, *sizes, cost, _use(item, prompt))
        console.print(table)
        if prompt.unused_tokens:
            share = prompt.unused_tokens / prompt.tokens
            size = io.tokens(prompt.unused_tokens, costs.estimated)
            console.print(f"Unused tools that can be left out: {size} tokens ({share:.0%}).")
        console.print()
    console.print("Tokens are for one request, and costs for all sessions so far.", style="dim")
    if costs.unused_tools == "keep" and any(prompt.unused_tokens for prompt in costs.prompts):
        console.print("To leave them out of new sessions, put this in .ctxsieve.toml:\n")
        console.print('  [prompt]\n  unused_tools = "defer"  # or "drop": see docs/prompt.md')


def _heading(prompt: "AgentPrompt", estimated: bool) -> str:
    from ctxsieve.agents.registry import AGENTS

    title = AGENTS[prompt.agent].title if prompt.agent else "Your harness"
    size = f"{io.tokens(prompt.tokens, estimated)} tokens in each request"
    if prompt.sent_tokens != prompt.tokens:
        size += f", {io.tokens(prompt.sent_tokens, estimated)} sent"
    return f"{title}: {size} (sessions: {prompt.sessions:,}, requests: {prompt.requests:,})"


def _use(item: "PromptItem", prompt: "AgentPrompt") -> str:
    if item.used is None:
        return ""
    if not item.used:
        return "never, kept" if item.always_sent else "never"
    members = [each for each in prompt.items if each.parent == item.name]
    if members and item.kind in ("server", "skills"):
        return f"{sum(bool(each.used) for each in members)} of {len(members)}"
    return "yes"
