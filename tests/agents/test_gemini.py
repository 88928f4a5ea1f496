"""Where Gemini CLI's requests would go, and what its logs say."""

import json
import os

import pytest

from ctxsieve.agents.discovery import discover
from ctxsieve.agents.launch import LaunchContext
from ctxsieve.agents.logs.reader import Log
from ctxsieve.agents.registry import prepare
from ctxsieve.errors import ConfigError
from ctxsieve.providers.upstream import GEMINI_API, GOOGLE_LOGIN_API
from ctxsieve.transcript import Kind

GATEWAY = "https://gateway.example"


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else f"// Mine.\n{json.dumps(content)}"
    path.write_text(text, "utf-8-sig", newline="\r\n")


@pytest.fixture
def launch(workspace, home, tmp_path_factory):
    """Each address that the agent gets is that of its upstream, behind `proxy:`."""

    def launched(*arguments, **variables):
        scratch = tmp_path_factory.mktemp("scratch")
        environ = {**os.environ, "GEMINI_CLI_SYSTEM_SETTINGS_PATH": str(home / "system.json")}
        context = LaunchContext(
            workspace, workspace, environ | variables, home, scratch, lambda to: f"proxy:{to.url}"
        )
        return prepare(["gemini", *arguments], context)

    return launched


@pytest.mark.parametrize(
    ("variables", "vertex"),
    [
        ({}, "aiplatform"),
        ({"GOOGLE_CLOUD_LOCATION": "europe-west4"}, "europe-west4-aiplatform"),
        ({"GOOGLE_CLOUD_LOCATION": "europe-west4", "GOOGLE_API_KEY": "k"}, "aiplatform"),
        ({"GOOGLE_CLOUD_LOCATION": "eu"}, "aiplatform.eu.rep"),
    ],
)
def test_every_login_goes_through_the_proxy(launch, variables, vertex):
    environ = launch(**variables).environ
    assert environ["GOOGLE_GEMINI_BASE_URL"] == f"proxy:{GEMINI_API}"
    assert environ["CODE_ASSIST_ENDPOINT"] == f"proxy:{GOOGLE_LOGIN_API}"
    assert environ["GOOGLE_VERTEX_BASE_URL"] == f"proxy:https://{vertex}.googleapis.com"


def test_only_a_trusted_project_says_where_the_key_goes(launch, workspace, home):
    save(
        workspace / ".env", f"GOOGLE_GEMINI_BASE_URL={GATEWAY}\nGEMINI_CLI_CUSTOM_HEADERS='a: b'\n"
    )
    untrusted = launch()
    assert untrusted.environ["GOOGLE_GEMINI_BASE_URL"] == f"proxy:{GEMINI_API}"
    assert "trust this folder" in untrusted.notes[0]
    save(home / ".gemini/trustedFolders.json", {str(workspace / "inner"): "TRUST_PARENT"})
    trusted = launch()
    assert trusted.environ["GOOGLE_GEMINI_BASE_URL"] == f"proxy:{GATEWAY}" and not trusted.notes
    assert trusted.environ["GEMINI_CLI_CUSTOM_HEADERS"].startswith("a: b, x-ctxsieve-")


def test_the_login_stays_the_one_that_it_would_have_been(launch, home):
    assert launch(GEMINI_API_KEY="k").environ["GEMINI_CLI_AUTH_OVERRIDE"] == "gemini-api-key"
    save(home / ".gemini/settings.json", {"security": {"auth": {"selectedType": "oauth-personal"}}})
    assert "GEMINI_CLI_AUTH_OVERRIDE" not in launch(GEMINI_API_KEY="k").environ


@pytest.mark.parametrize(
    ("arguments", "variables", "tools", "cause"),
    [
        (["-s"], {}, {}, "sandbox"),
        (["-ys"], {}, {}, "sandbox"),
        ([], {"GEMINI_SANDBOX": "docker"}, {}, "sandbox"),
        ([], {}, {"sandbox": {"enabled": True}}, "sandbox"),
        ([], {}, {"disableLLMCorrection": False}, "disableLLMCorrection"),
        ([], {"GOOGLE_CLOUD_LOCATION": "elsewhere.example/"}, {}, "region"),
    ],
)
def test_it_does_not_start_uncovered(launch, home, arguments, variables, tools, cause):
    save(home / ".gemini/settings.json", {"tools": tools})
    with pytest.raises(ConfigError, match=cause):
        launch(*arguments, **variables)


def test_the_users_policies_stay(launch, home):
    assert f"--policy={home / '.gemini/policies'}" in launch().command
    save(
        home / ".gemini/settings.json", {"policyPaths": ["$HOME/rules"], "tools": {"sandbox": True}}
    )
    assert f"--policy={home}/rules" in launch("--sandbox=false").command


def test_the_extension_goes_with_the_last_run(launch, home):
    first, second = launch(), launch()
    first.cleanup()
    assert (home / ".gemini/extensions/ctxsieve/gemini-extension.json").exists()
    second.cleanup()
    assert not (home / ".gemini/extensions/ctxsieve").exists()


@pytest.mark.parametrize("status", ["scheduled", "success"])
def test_a_log_is_found_by_its_project_and_each_message_counts_once(workspace, home, status):
    answer = [{"functionResponse": {"id": "a", "response": {"output": "a.py"}}}]
    reply = {"id": "2", "type": "gemini", "content": "", "tokens": {"input": 90, "output": 3}}
    made = {"id": "a", "name": "run_shell_command", "args": {"command": "ls"}, "status": status}
    records = [
        {"sessionId": "g", "projectHash": "h", "kind": "main"},
        asked := {"id": "1", "type": "user", "content": [{"text": "go"}]},
        reply,
        {"$set": {"lastUpdated": "2026-01-01T00:00:00Z"}},
        reply | {"toolCalls": [made | {"result": answer if status == "success" else None}]},
        {"id": "3", "type": "user", "content": answer},
        {"$set": {"messages": [asked, reply]}},
    ]
    for name, root in {"ours": workspace, "other": home}.items():
        save(home / f".gemini/tmp/{name}/.project_root", str(root))
        save(
            home / f".gemini/tmp/{name}/chats/session-1.jsonl", "\n".join(map(json.dumps, records))
        )
    [source] = discover([workspace], os.environ)
    source.read(log := Log(), lambda _: None)
    [run] = log.runs
    kinds = [part.kind for message in run.messages for part in message.parts]
    assert kinds == [Kind.TEXT, Kind.CALL, Kind.RESULT] and not log.skipped
    assert [request.usage.input_tokens for request in run.requests] == [90]
