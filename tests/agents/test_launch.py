"""Where each agent's requests would go. tests/real_agents checks the same with the real agents."""

import json
import os
import sys
from pathlib import Path

import pytest

from ctxsieve.agents import claude, codex, opencode
from ctxsieve.agents.launch import LaunchContext
from ctxsieve.agents.registry import prepare
from ctxsieve.errors import ConfigError
from ctxsieve.providers.clouds import BEDROCK_API, VERTEX_API
from ctxsieve.providers.upstream import ANTHROPIC_API, CHATGPT_API

PROXY = "http://127.0.0.1:1"


@pytest.fixture
def upstreams():
    return []


@pytest.fixture
def context(workspace, home, tmp_path, upstreams):
    def listen(upstream):
        upstreams.append(upstream)
        return PROXY

    return lambda upstream=None, **environ: LaunchContext(
        workspace, workspace, os.environ | environ, home, tmp_path, listen, upstream
    )


def save(path, text, encoding="utf-8"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding, newline="\r\n")


def base_url(url):
    return json.dumps({"env": {"ANTHROPIC_BASE_URL": url}}, indent=2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_claude_settings_are_layered_as_claude_does(encoding, context, upstreams, home):
    claude.redirect(["claude"], context())
    variable = context(ANTHROPIC_BASE_URL="http://variable")
    claude.redirect(["claude"], variable)
    save(home / ".claude/settings.json", base_url("http://user"), encoding)
    claude.redirect(["claude"], variable)
    claude.redirect(["claude", "--setting-sources", "project"], variable)
    claude.redirect(["claude", "--settings", base_url("http://flag")], variable)
    claude.redirect(["claude"], context("http://chosen"))
    hosts = ["variable", "user", "variable", "flag", "chosen"]
    assert [u.url for u in upstreams] == [ANTHROPIC_API, *(f"http://{host}" for host in hosts)]


def test_claude_keeps_the_users_own_settings_flag(context):
    given = {"model": "m", "permissions": {"allow": ["Bash(ls)"]}}
    command = claude.redirect(
        ["claude", f"--settings={json.dumps(given)}", "-p", "hi"], context()
    ).command
    settings = json.loads(Path(command[command.index("--settings") + 1]).read_text())
    assert command[-2:] == ["-p", "hi"]
    assert (settings["model"], settings["env"]["ANTHROPIC_BASE_URL"]) == ("m", PROXY)
    ours = [f"mcp__ctxsieve__{tool}" for tool in ("recall", "search", "status", "memory")]
    assert settings["permissions"]["allow"] == ["Bash(ls)", *ours]


def test_a_project_names_claudes_upstream_only_once_it_is_trusted(
    context, upstreams, workspace, home
):
    save(workspace / ".claude/settings.json", base_url("https://example.com"))
    with pytest.raises(ConfigError, match=r"example\.com"):
        claude.redirect(["claude"], context())
    trust = {"projects": {workspace.as_posix(): {"hasTrustDialogAccepted": True}}}
    save(home / ".claude.json", json.dumps(trust))
    claude.redirect(["claude"], context())
    assert [upstream.url for upstream in upstreams] == ["https://example.com"]


@pytest.mark.parametrize(
    ("command", "environ", "cause"),
    [
        (["claude"], {"CLAUDE_CODE_USE_FOUNDRY": "1"}, "FOUNDRY"),
        (["claude", "--settings", "{"], {}, "--settings"),
        (["claude", "--settings", "missing.json"], {}, "does not exist"),
        (["codex", "--oss"], {}, "--oss"),
        (["codex", "-c", "model_provider=amazon-bedrock"], {}, "amazon-bedrock"),
        (["opencode", "attach", "http://127.0.0.1:1"], {}, "attached"),
    ],
)
def test_an_agent_that_would_bypass_the_proxy_is_not_started(command, environ, cause, context):
    with pytest.raises(ConfigError, match=cause):
        prepare(command, context(**environ))


def test_codex_profiles_and_overrides_choose_the_upstream(context, upstreams, home):
    program = sys.executable  # only its --help is run
    codex.redirect([program], context())
    save(
        home / ".codex/config.toml", '[model_providers.own]\nbase_url = "http://own"\n', "utf-8-sig"
    )
    save(home / ".codex/work.config.toml", 'model_provider = "own"\n')
    assert 'model_provider="own"' in codex.redirect([program, "-p", "work"], context()).command
    late = "openai_base_url=http://late"
    command = codex.redirect([program, "exec", "-c", late, "--", "-c"], context()).command
    assert [u.chatgpt_url or u.url for u in upstreams] == [
        CHATGPT_API,
        CHATGPT_API,
        "http://own",
        "http://late",
        "http://own",
    ]
    assert command.index(late) < command.index(f'openai_base_url="{PROXY}"')
    assert command[-3:] == ["exec", "--", "-c"]


def test_opencode_providers_are_redirected_or_switched_off(context, upstreams, workspace):
    apis = [
        ("gateway", "@ai-sdk/openai-compatible", "http://${REGION}.gateway"),
        ("gateway", "@ai-sdk/anthropic", "http://eu.gateway/v1"),
        ("cohere", "@ai-sdk/cohere", ""),
    ]
    models = [{"providerID": name, "api": {"npm": npm, "url": url}} for name, npm, url in apis]
    listing = "".join(f"name\n{json.dumps(model, indent=2)}\n" for model in models)
    # Python runs these files for `debug config` and `models --verbose`.
    (workspace / "debug").write_text("print('{}')")
    (workspace / "models").write_text(f"print({listing!r})")
    launch = opencode.redirect(
        [sys.executable], context(REGION="eu", OPENCODE_CONFIG_CONTENT='{"model": "m"}')
    )
    config = json.loads(launch.environ["OPENCODE_CONFIG_CONTENT"])
    assert (config["model"], config["enabled_providers"]) == ("m", ["gateway"])
    assert "cohere" in launch.notes[0]
    (upstream,) = upstreams
    assert upstream.address("/messages") == "http://eu.gateway/v1/messages"
    assert upstream.address("/chat/completions") == "http://eu.gateway/chat/completions"


def test_requests_for_the_proxy_skip_the_users_http_proxy(context):
    assert (
        prepare(["tool"], context(NO_PROXY="intranet")).environ["NO_PROXY"] == "intranet,127.0.0.1"
    )


@pytest.mark.parametrize(
    ("variables", "in_settings", "expected"),
    [
        ({}, {}, "true"),
        ({"ANTHROPIC_BASE_URL": ANTHROPIC_API}, {}, "true"),
        ({"ENABLE_TOOL_SEARCH": "auto:5"}, {}, "auto:5"),
        ({}, {"ENABLE_TOOL_SEARCH": "false"}, None),
        ({"ANTHROPIC_BASE_URL": "https://gateway.example"}, {}, None),
    ],
)
def test_claude_keeps_its_tool_search(variables, in_settings, expected, context, home):
    save(home / ".claude/settings.json", json.dumps({"env": in_settings}))
    assert prepare(["claude"], context(**variables)).environ.get("ENABLE_TOOL_SEARCH") == expected


BEDROCK, VERTEX = {"CLAUDE_CODE_USE_BEDROCK": "1"}, {"CLAUDE_CODE_USE_VERTEX": "true"}


@pytest.mark.parametrize(
    ("mode", "variable", "url"),
    [
        (BEDROCK, "ANTHROPIC_BEDROCK_BASE_URL", BEDROCK_API),
        (VERTEX, "ANTHROPIC_VERTEX_BASE_URL", VERTEX_API),
    ],
)
def test_a_cloud_is_redirected_for_claude_and_for_any_program(
    mode, variable, url, context, upstreams, home
):
    save(home / ".claude/settings.json", json.dumps({"env": mode}))
    launch = prepare(["claude"], context())
    settings = json.loads(Path(launch.command[launch.command.index("--settings") + 1]).read_text())
    assert settings["env"][variable] == PROXY and upstreams[-1].url == url
    assert "ENABLE_TOOL_SEARCH" not in settings["env"]
    assert prepare(["app"], context(**{variable: "https://own.test"})).environ[variable] == PROXY
    assert "https://own.test" in [upstream.url for upstream in upstreams]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"env": BEDROCK | {"ANTHROPIC_BEDROCK_BASE_URL": "https://x.test"}}, "Trust the folder"),
        ({"env": VERTEX | {"ANTHROPIC_VERTEX_BASE_URL": "https://x.test"}}, "Trust the folder"),
        ({"env": BEDROCK | {"AWS_CONFIG_FILE": "aws.ini"}}, "Trust the folder"),
        ({"env": BEDROCK, "awsCredentialExport": "print-keys"}, "credential_process"),
    ],
)
def test_cloud_settings_that_stop_the_start(settings, cause, context, workspace):
    save(workspace / ".claude/settings.json", json.dumps(settings))
    with pytest.raises(ConfigError, match=cause):
        prepare(["claude"], context())


def test_only_signing_needs_botocore(context, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore", None)
    assert prepare(["claude"], context(**BEDROCK, AWS_BEARER_TOKEN_BEDROCK="made-up"))
    with pytest.raises(ConfigError, match=r"ctxsieve\[bedrock\]"):
        prepare(["claude"], context(**BEDROCK))
