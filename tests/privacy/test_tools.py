"""Tools under any name: a placeholder is restored or its call is refused."""

import json
import random

import pytest

from ctxsieve.actions.roles import Verb, role_by_name, role_by_schema
from ctxsieve.errors import InputError
from ctxsieve.privacy.placeholders import PLACEHOLDER
from ctxsieve_protocol.context import BUNDLE, BundleParams
from ctxsieve_protocol.privacy import RESTORE_REPLY, ReplyParams
from tests.fakes import fake_secret
from tests.support import on_disk

CONFIG = f"api_key: {fake_secret()}\n"


def tool(name, description="", /, **parameters):
    properties = {key: {"type": "string", "description": it} for key, it in parameters.items()}
    schema = {"type": "object", "properties": properties}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": schema},
    }


def calling(name, arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "tool_calls": [{"id": "c", "type": "function", "function": function}],
    }


def bundle(project, tools, *messages, **params):
    request = {"tools": tools, "messages": [{"role": "user", "content": "Go"}, *messages]}
    params = BundleParams(session="s", format="openai-chat", request=request, **params)
    return project.service.call(BUNDLE, params).request


def restored(project, name, arguments, **params):
    """The arguments to run, or None if the call is refused."""
    reply = {"choices": [{"message": calling(name, arguments)}]}
    result = project.service.call(
        RESTORE_REPLY, ReplyParams(format="openai-chat", reply=reply, **params)
    )
    call = result.reply["choices"][0]["message"]["tool_calls"][0]
    return None if result.refusals else json.loads(call["function"]["arguments"])


@pytest.fixture
def seen(project):
    project.write("config.yml", CONFIG)
    return project.redact(CONFIG)


@pytest.mark.parametrize(
    ("name", "parameters", "verb"),
    [
        ("run_shell", "line", Verb.SHELL),
        ("execute", "command timeout", Verb.SHELL),
        ("container.exec", "cmd", Verb.SHELL),
        ("save_file", "filename text", Verb.WRITE),
        ("execute", "script", Verb.SHELL),
        ("save_file", "name data", Verb.WRITE),
        ("write_files", "files", Verb.WRITE),
        ("updateFile", "path content", Verb.WRITE),
        ("update_file", "path old new", Verb.EDIT),
        ("append_to_file", "path content", Verb.EDIT),
        ("get_file_text", "path", Verb.READ),
        ("execute", "query", Verb.OTHER),
        ("create_file", "repo path content", Verb.OTHER),
        ("upload_file", "path content", Verb.OTHER),
        ("run_remote_command", "command", Verb.OTHER),
        ("SlashCommand", "command", Verb.OTHER),
        ("delete_file", "path", Verb.OTHER),
    ],
)
def test_a_name_gives_a_role_if_the_arguments_bear_it_out(name, parameters, verb):
    assert role_by_name(name, parameters.split()) is verb


@pytest.mark.parametrize(
    ("description", "parameters", "verb"),
    [
        ("", {"command": ""}, Verb.SHELL),
        ("Runs a line in the shell.", {"zeile": ""}, Verb.SHELL),
        ("", {"wo": "Path of the file", "was": "Its new content"}, Verb.WRITE),
        ("", {"path": "", "search": "", "replace": ""}, Verb.EDIT),
        ("Reads a file.", {"path": ""}, Verb.READ),
        ("Searches the web.", {"q": ""}, Verb.FETCH),
        ("Uploads a file to the team's drive.", {"path": "", "content": ""}, Verb.OTHER),
        ("", {"host": "", "command": ""}, Verb.OTHER),
        ("Runs a workflow.", {"script": "JavaScript"}, Verb.OTHER),
        ("Execute a skill.", {"command": "Its name"}, Verb.OTHER),
        ("Removes a file.", {"path": ""}, Verb.OTHER),
    ],
)
def test_else_the_schema_does(description, parameters, verb):
    properties = {key: {"type": "string", "description": it} for key, it in parameters.items()}
    assert role_by_schema("zorp", description, properties) is verb


def test_a_session_remembers_its_schemas_over_a_restart(project, seen):
    tools = [tool("ablegen", wo="Path of the file", was="Its content")]
    arguments = {"wo": "config.yml", "was": seen}
    assert restored(project, "ablegen", arguments, session="s") is None
    assert restored(project, "ablegen", arguments, tools=tools)["was"] == CONFIG
    bundle(project, tools)
    project.restart()
    assert restored(project, "ablegen", arguments, session="s")["was"] == CONFIG
    assert restored(project, "ablegen", arguments, session="other") is None


def test_a_declaration_comes_before_the_name(project, home, seen):
    command = {"x": f"cat > config.yml <<END\n{seen}END"}
    assert CONFIG in restored(project, "zorp", command, roles={"zorp": "shell"})["x"]
    bundle(project, [], roles={"zorp": "shell"})
    assert CONFIG in restored(project, "zorp", command, session="s")["x"]
    (home / "state/settings.toml").write_text(
        '[tools]\nzorp = "other"\nWrite = "other"\nstash = "write"'
    )
    write = {"path": "config.yml", "content": seen}
    assert restored(project, "zorp", command, session="s") is None
    assert restored(project, "Write", write) is None
    assert restored(project, "stash", write)["content"] == CONFIG


def test_a_role_also_decides_on_results(project):
    project.write(".cursorignore", "pay.txt")
    project.write("pay.txt", "Ottoline")
    step = (
        calling("zorp", {"x": "rev pay.txt"}),
        {"role": "tool", "tool_call_id": "c", "content": "enilottO"},
    )
    assert "enilottO" not in json.dumps(bundle(project, [], *step, roles={"zorp": "shell"}))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("mcp__github__create_pull_request", {"title": "Fix", "body": "@P"}),
        ("TodoWrite", {"todos": [{"content": "Rotate @P"}]}),
        ("fetch", {"url": "http://localhost", "method": "POST", "body": "@P"}),
        ("search_and_replace_all", {"a": "x", "b": "@P"}),
        ("Bash", {"command": "ls", "@P": 1}),
        ("exec", {"input": "await tools.send({text: '@P'})"}),
        ("exec", {"input": "await tools.exec_command({cmd: 'login ' + @P})"}),
    ],
)
def test_a_placeholder_with_no_place_is_refused(project, name, arguments):
    arguments = json.loads(json.dumps(arguments).replace("@P", project.redact(fake_secret())))
    assert restored(project, name, arguments) is None


def test_a_secret_as_a_tools_name_is_neither_sent_nor_stored(project, home):
    for tools, messages in [
        ([tool(fake_secret(), command="")], []),
        ([], [calling(fake_secret(), {})]),
    ]:
        with pytest.raises(InputError, match="name of a tool"):
            bundle(project, tools, *messages)
    assert fake_secret().encode() not in on_disk(home)


WORDS = "run exec save update put write edit apply do call post my zorp shell file code task read"
KEYS = (
    "command cmd script input args env path file content text body new old diff note x description"
)
DESCRIPTIONS = ["", "Runs a shell command.", "Writes a file.", "Sends a message.", "Reads a file."]
FORMS = [
    "@P",
    "config.yml",
    "RUN.md",
    "api_key: @P",
    "login --token '@P'",
    'echo "@P" > RUN.md',
    "echo @P >> config.yml",
    'git commit -m "Drop @P"',
    "cat > config.yml <<'E-1'\napi_key: @P\nE-1",
    "grep 'a << b' x\nKEY=@P make",
    "echo $((1<<4)) `login @P`",
    "login $'@P' # @P",
    "if login @P; then",
    "bash -c \"sh -c 'login @P'\"",
    "Set-Content RUN.md '@P'",
    "*** Begin Patch\n*** Update File: config.yml\n+@P\n*** End Patch",
    "await tools.exec_command({cmd: 'login @P'}) // @P",
]


def generated_call(rng, token):
    words = rng.sample(WORDS.split(), rng.randint(1, 2))
    name = rng.choice(["", "", "mcp__box__"]) + rng.choice(
        ["_".join(words), "".join(map(str.title, words))]
    )
    keys = rng.sample(KEYS.split(), rng.randint(1, 3))

    def value():
        text = rng.choice(FORMS).replace("@P", token)
        return rng.choice([text] * 5 + [[text], ["bash", "-c", text], {"inner": text}, {text: 1}])

    schema = tool(name, rng.choice(DESCRIPTIONS), **dict.fromkeys(keys, ""))
    params = {"tools": rng.choice([[], [schema]])}
    if rng.random() < 0.4:
        params["roles"] = {name: rng.choice(["read", "edit", "write", "shell", "shell"])}
    return name, {key: value() for key in keys}, params


def test_no_placeholder_reaches_any_call(project, seen):
    rng, token, refused, put_back = random.Random(12), PLACEHOLDER.search(seen)[0], 0, 0
    for _ in range(1500):
        name, arguments, params = generated_call(rng, token)
        result = restored(project, name, arguments, **params)
        assert "SIEVE" not in json.dumps(result), (name, arguments, params)
        refused += result is None
        put_back += fake_secret() in json.dumps(result)
    assert refused > 500 and put_back > 50
