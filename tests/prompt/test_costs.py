import json

import pytest
from click.testing import CliRunner

from ctxsieve.cli.commands.prompt import command
from tests.inprocess import InProcess
from tests.prompt.harness import NAMES, USED, request, set_unused_tools, step
from tests.prompt.test_trimming import send

RULES = "Use tabs, and write a test for each change.\n" * 20
FORMS = {
    "claude": "Contents of {root}/RULES.md (project instructions):\n\n{rules}</system-reminder>\n"
    "The following skills are available for use:\n\n- ship: Ships it\nin two lines\n- tidy: Tidies",
    "codex": "# RULES.md instructions for {root}\n\n<INSTRUCTIONS>\n{rules}</INSTRUCTIONS>\n"
    "<skills_instructions>\n- ship: (file: a)\n- tidy: (file: b)\n</skills_instructions>",
    "opencode": "Instructions from: {root}/RULES.md\n{rules}\n<available_skills>\n"
    "<skill><name>ship</name></skill>\n<skill><name>tidy</name></skill></available_skills>",
}


def costs(engine):
    [prompt] = engine.call("ctxsieve/prompt/costs")["prompts"]
    return prompt, {item["name"]: item for item in prompt["items"]}


@pytest.mark.parametrize("format", ["anthropic", "openai-chat", "openai-responses"])
def test_tools_and_servers_before_and_after_the_setting(workspace, format):
    engine = InProcess(workspace)
    send(engine, "one", request(format, USED), format)
    before, items = costs(engine)
    assert [name for name in NAMES if items[name]["used"]] == USED
    assert [items[name]["used"] for name in ("tracker", "crm", "monitor")] == [True, True, False]
    assert items["crm"]["tokens"] == sum(items[name]["tokens"] for name in NAMES[20:40])
    assert items["crm"]["dollars"] > 0 and items["bash"]["alwaysSent"]
    assert before["sentTokens"] == before["tokens"] > before["unusedTokens"] > 0

    set_unused_tools(workspace, "drop")
    send(engine, "two", request(format), format)
    after, later = costs(engine)
    assert after["tokens"] == pytest.approx(before["tokens"], rel=0.03)
    # OpenAI still shows the model a deferred function's name and description.
    assert after["sentTokens"] < after["tokens"] * (0.4 if format == "openai-responses" else 0.15)
    assert later["monitor"]["sessions"] == 2
    assert later["monitor"]["dollars"] < items["monitor"]["dollars"] * 1.4


@pytest.mark.parametrize("agent", FORMS)
def test_instruction_files_and_skills(workspace, agent):
    engine = InProcess(workspace)
    body = request("anthropic", system="Help.\n" + FORMS[agent].format(root=workspace, rules=RULES))
    body["messages"] += step("anthropic", "Skill", {"skill": "ship"})
    send(engine, f"{agent}-1", body)
    prompt, items = costs(engine)
    assert prompt["agent"] == agent
    assert items["RULES.md"]["tokens"] > 200 > items["system prompt"]["tokens"]
    assert [items[name]["used"] for name in ("RULES.md", "ship", "tidy")] == [None, True, False]
    assert items["tidy"]["parent"] == "skill list"


def test_a_tool_that_the_provider_runs_is_never_called_unused(workspace):
    engine, body = InProcess(workspace), request("anthropic")
    body["tools"].append({"type": "web_search_20250305", "name": "web_search"})
    send(engine, "one", body)
    item = costs(engine)[1]["web_search"]
    assert item["used"] is None and item["alwaysSent"]


def test_a_forgotten_session_leaves_nothing(workspace):
    engine = InProcess(workspace)
    send(engine, "one", request("anthropic", USED))
    engine.call("ctxsieve/session/forget", session="one")
    assert engine.call("ctxsieve/prompt/costs")["prompts"] == []


def test_the_command(workspace):
    send(InProcess(workspace), "one", request("anthropic", USED))
    shown = CliRunner().invoke(command).stdout
    assert "3 of 20" in shown and "unused_tools" in shown and NAMES[0] not in shown
    [prompt] = json.loads(CliRunner().invoke(command, "--json").stdout)["prompts"]
    assert set(NAMES) < {item["name"] for item in prompt["items"]}
