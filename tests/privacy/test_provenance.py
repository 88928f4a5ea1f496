"""What the provider wrote goes back exactly, and nothing else passes for that."""

import json

import pytest

from ctxsieve.privacy.placeholders import PLACEHOLDER
from ctxsieve_protocol.context import BUNDLE, BundleParams
from ctxsieve_protocol.privacy import RESTORE, RestoreParams
from tests.fakes import fake_secret, noise

PASSWORD = fake_secret("password")
THINKING = {"type": "thinking", "thinking": "Let me see.", "signature": noise(40)}
START = {"role": "user", "content": "Set up the test database."}


def step(name, arguments, output="done", tool="Bash", signed=False):
    use = {"type": "tool_use", "id": name, "name": tool, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": name, "content": output}
    return [
        {"role": "assistant", "content": [THINKING, use] if signed else [use]},
        {"role": "user", "content": [result]},
    ]


def sent(project, messages):
    params = BundleParams(session="s", format="anthropic", request={"messages": messages})
    return project.service.call(BUNDLE, params).request["messages"]


def test_a_signed_turn_with_a_made_up_password_goes_back_exactly(project):
    command = f"export DB_PASSWORD='{PASSWORD}'"
    first, second = (
        step("a", {"command": command}, signed=True),
        step("b", {"command": "env"}, f"DB_PASSWORD={PASSWORD}", signed=True),
    )
    turn = [
        {"role": a["role"], "content": a["content"] + b["content"]}
        for a, b in zip(first, second, strict=True)
    ]
    messages = [START, *turn]
    assert sent(project, messages) == messages
    project.write(".env", f"OTHER={noise(20, seed='other')}\n")
    assert sent(project, messages) == messages
    project.restart()
    project.write(".env", "")
    assert sent(project, messages) == messages


def test_a_made_up_token_is_shown_in_its_call_and_in_results(project):
    arguments = {"file_path": "test_auth.py", "content": f"TOKEN = '{fake_secret()}'\n"}
    project.restore("Write", **arguments)
    project.restart()
    messages = [START, *step("a", arguments, tool="Write")]
    messages += step("b", {"command": "cat test_auth.py"}, arguments["content"])
    assert sent(project, messages) == messages


def test_a_call_that_wrote_a_private_file_stays_until_a_rule_is_added(project):
    line = "The Kestrel launch moves to the ninth of March."
    project.register("notes/")
    arguments = {"file_path": "notes/new.md", "content": line}
    project.restore("Write", **arguments)
    project.write("notes/new.md", line)
    messages = [START, *step("a", arguments, tool="Write", signed=True)]
    assert sent(project, messages) == messages
    project.register("*.md")
    assert "Kestrel" not in json.dumps(sent(project, messages))


def test_a_rule_for_secrets_covers_made_up_ones_too(project):
    messages = [START, *step("a", {"command": f"export PASSWORD='{PASSWORD}'"}, signed=True)]
    assert sent(project, messages) == messages
    project.write(".ctxsieve.toml", "[privacy.rules]\nours = \"export PASSWORD='(.*)'\"\n")
    assert json.dumps(PASSWORD)[1:-1] not in json.dumps(sent(project, messages))


def test_a_secret_in_a_call_of_unknown_origin_is_masked(project):
    messages = [START, *step("a", {"command": f"echo {fake_secret()}"})]
    assert fake_secret() not in json.dumps(sent(project, messages))


def test_a_secret_that_a_result_showed_first_is_not_made_up(project):
    messages = [START, *step("a", {"command": "cat config"}, fake_secret())]
    messages += step("b", {"command": f"login {fake_secret()}"}, signed=True)
    assert fake_secret() not in json.dumps(sent(project, messages))


@pytest.mark.parametrize("by_reply", [True, False])
def test_a_restored_secret_is_not_made_up_though_the_agent_changed_the_call(project, by_reply):
    command = f"TOKEN={PLACEHOLDER.search(project.redact(fake_secret()))[0]} make"
    if by_reply:
        restored = project.restore("Bash", command=command)["command"]
    else:
        restored = project.service.call(RESTORE, RestoreParams(text=command)).text
    project.restart()
    messages = [START, *step("a", {"command": f"cd . && {restored}"}, signed=True)]
    assert fake_secret() in restored and fake_secret() not in json.dumps(sent(project, messages))


@pytest.mark.parametrize("order", [1, -1])
def test_parallel_results_are_masked_in_either_order(project, order):
    steps = [
        step("a", {"command": "printenv DB_PASSWORD"}, PASSWORD),
        step("b", {"command": "env"}, f"DB_PASSWORD={PASSWORD}"),
    ][::order]
    turn = [
        {"role": a["role"], "content": a["content"] + b["content"]}
        for a, b in zip(*steps, strict=True)
    ]
    results = [block["content"] for block in sent(project, [START, *turn])[2]["content"]][::order]
    assert PLACEHOLDER.fullmatch(results[0]) and results[1] == f"DB_PASSWORD={results[0]}"
