import json
import os
import shutil
import sys

import pytest

from ctxsieve.cover.plan import carry_out, plan_retire_address
from ctxsieve.errors import ConfigError, InputError
from ctxsieve.text import jsonc
from tests.cover.support import save

EVERY = ("claude", "codex", "opencode", "copilot", "cursor", "cline")
WRAPPER = "claudeCode.claudeProcessWrapper"
SETTINGS = '// mine\r\n{\r\n\t"editor.fontSize": 15, // café\r\n\t/* off */\r\n}'
CLINE = {
    "lastUsedProvider": "openai-compatible",
    "providers": {
        "openai-compatible": {"settings": {"apiKey": "made-up", "baseUrl": "http://own:1/v1"}},
        "anthropic": {"settings": {"apiKey": "made-up"}},
    },
}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these name Linux's folders")


@pytest.fixture
def settings(home):
    return save(home / ".config/Code/User/settings.json", SETTINGS)


@pytest.fixture
def lived_in(home, settings):
    save(home / "dotfiles/bashrc", b"alias ll='ls -l' # caf\xe9", 0o640)
    (home / ".bashrc").symlink_to(home / "dotfiles/bashrc")
    (home / ".bash_profile").symlink_to(home / ".bashrc")
    save(home / ".zshrc", "")
    save(home / ".config/fish/config.fish", "")
    save(home / ".config/powershell/profile.ps1", "Set-Alias g git\r\n".encode("utf-16"))
    save(home / ".config/Cursor/User/settings.json", "{}".encode("utf-8-sig"))
    save(home / ".cursor/hooks.json", {"version": 1, "hooks": {"preToolUse": [{"command": "x"}]}})
    save(home / ".cline/data/settings/providers.json", CLINE)


def snapshot(home):
    return {
        path: (path.is_symlink(), path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in home.rglob("*")
    }


@pytest.mark.parametrize("order", [EVERY, EVERY[::-1], ()])
def test_unprotect_leaves_every_byte_as_it_was(order, cover, home, lived_in):
    before = snapshot(home)
    assert cover.protect(*EVERY, dry_run=True)["changes"] and snapshot(home) == before
    for name in EVERY:
        cover.protect(name)
    levels = [cover.status(name)["level"] for name in EVERY]
    assert levels == [*["protected"] * 3, *["guarded"] * 2, "protected"]
    covered = snapshot(home)
    assert cover.protect(*EVERY)["changes"] == [] and snapshot(home) == covered
    for done, name in enumerate(order, 1):
        cover.unprotect(name)
        assert cover.status(name)["level"] == "not covered"
        assert all(cover.status(rest)["level"] != "not covered" for rest in order[done:])
    cover.unprotect()
    assert snapshot(home) == before


def test_an_empty_home_is_empty_again(cover, home):
    cover.protect(*EVERY)
    cover.unprotect()
    assert list(home.iterdir()) == []


def test_edits_merge_and_hold_no_path_or_key(cover, home, lived_in, settings):
    cover.protect(*EVERY)
    text = settings.read_bytes().decode()
    assert "// café" in text and "/* off */" in text and "\n" not in text.replace("\r\n", "")
    assert jsonc.get(text, ["settingsSync.ignoredSettings"]) == ["chatgpt.cliExecutable"]
    assert {"command": "x"} in json.loads((home / ".cursor/hooks.json").read_text())["hooks"][
        "preToolUse"
    ]
    assert (home / ".bashrc").read_bytes().count(b">>> ctxsieve") == 1
    for name in (".bashrc", ".zshrc", ".config/fish/conf.d/ctxsieve.fish", ".cursor/hooks.json"):
        assert bytes(home) not in (home / name).read_bytes()
    assert "made-up" not in (home / "state/cover/record.json").read_text()


def test_what_the_user_changed_since_stays(cover, home, lived_in, settings):
    cover.protect("claude", "cline")
    providers = home / ".cline/data/settings/providers.json"
    save(providers, json.loads(providers.read_text()) | {"modes": {}})
    save(settings, jsonc.get(settings.read_text()) | {"new": 1})
    with (home / ".zshrc").open("a") as file:
        file.write("export NEW=1\n")
    cover.unprotect()
    assert json.loads(providers.read_text()) == CLINE | {"modes": {}}
    assert json.loads(settings.read_text()) == {"editor.fontSize": 15, "new": 1}
    assert (home / ".zshrc").read_text() == "export NEW=1\n"


def test_the_cover_is_undone_without_its_record_too(cover, home, lived_in, settings):
    cover.protect("claude", "cursor", "copilot")
    shutil.rmtree(home / "state")
    cover.unprotect()
    files = (path for path in home.rglob("*") if path.is_file())
    assert [path for path in files if b"ctxsieve" in path.read_bytes()] == []
    assert settings.read_bytes().decode() == SETTINGS


def test_an_upgrade_replaces_the_launchers_and_keeps_the_way_back(
    cover, home, lived_in, monkeypatch
):
    before = snapshot(home)
    with monkeypatch.context() as old:
        old.setattr(sys, "executable", "/old/python")
        cover.protect("claude", "cursor")
    assert "is gone" in cover.status("claude")["notes"][0]
    cover.protect("claude", "cursor")
    assert cover.status("claude")["level"] == "protected"
    assert "/old/" not in (home / "state/cover/bin/claude").read_text()
    cover.unprotect()
    assert snapshot(home) == before


@pytest.mark.parametrize("broken", ['{"a": 1,, }', "[]", "{} trailing"])
def test_a_broken_file_is_named_and_nothing_is_written(broken, cover, home, settings):
    settings.write_text(broken)
    before = snapshot(home)
    with pytest.raises(ConfigError, match=r"settings\.json cannot be parsed"):
        cover.protect("claude")
    assert snapshot(home) == before


@pytest.mark.parametrize(
    ("agent", "file", "content", "note"),
    [
        ("claude", ".bashrc", "", "missing from"),
        ("claude", "state/cover/bin/claude", "", "missing from"),
        ("claude", ".config/Code/User/settings.json", {}, "missing from"),
        ("claude", ".config/Code/User/settings.json", {WRAPPER: "/own"}, "program of your own"),
        ("claude", ".config/VSCodium/User/settings.json", {}, "VSCodium"),
        ("claude", ".bash_aliases", "alias claude=~/.claude/local/claude", "alias"),
        ("cursor", ".cursor/hooks.json", {"version": 1}, "missing from"),
        ("copilot", ".copilot/hooks/ctxsieve.json", {"disableAllHooks": True}, "missing from"),
        ("copilot", ".copilot/settings.json", {"disableAllHooks": True}, "switches hooks off"),
        ("cline", ".cline/data/settings/providers.json", CLINE, "missing from"),
        ("cline", ".cline/data/globalState.json", {"actModeApiProvider": "bedrock"}, "bedrock"),
    ],
)
def test_status_shows_no_cover_that_is_not_there(agent, file, content, note, cover, home, lived_in):
    assert cover.protect(agent)["agents"][0]["level"] != "not covered"
    save(home / file, content)
    status = cover.status(agent)
    assert status["level"] == "not covered" and note in status["notes"][0]


def test_without_names_the_agents_found_are_covered(cover, home, programs):
    assert cover.protect() == {"changes": [], "agents": []}
    save(programs / "opencode", "#!/bin/sh\n", 0o755)
    save(programs / "gemini", "#!/bin/sh\n", 0o755)
    (home / ".vscode/extensions/anthropic.claude-code-2.1.0-linux-x64").mkdir(parents=True)
    levels = {agent["name"]: agent["level"] for agent in cover.protect()["agents"]}
    assert levels == {"claude": "protected", "opencode": "protected", "gemini": "protected"}
    with pytest.raises(InputError, match="'clod' is none of the agents: claude"):
        cover.protect("clod")


def test_continue_gets_the_exact_lines_and_is_not_left_without_a_provider(cover, home):
    models = [
        "name: 'Sonnet' # the usual\r\n    provider: anthropic",
        "name: Ours\r\n    provider: openai\r\n    apiBase: http://gateway:81/v1",
        "name: Local\r\n    provider: ollama",
    ]
    file = home / ".continue/config.yaml"
    save(file, "models:\r\n" + "".join(f"  - {model}\r\n" for model in models))
    before = file.read_bytes()
    sonnet, ours, local = cover.protect("continue")["agents"][0]["notes"]
    prefix = cover.call("ctxsieve/agents/status")["address"] + "/continue"
    assert sonnet.endswith(f"Sonnet the line apiBase: {prefix}/https/api.anthropic.com/v1/")
    assert ours.endswith(f"Ours the line apiBase: {prefix}/http/gateway:81/v1")
    assert "Local would not go through" in local

    save(file, before.replace(b"http://gateway:81/v1", ours.split()[-1].encode()))
    assert len(cover.status("continue")["notes"]) == 2
    cover.unprotect("continue")
    assert file.read_bytes() == before


@pytest.mark.parametrize("has_extension", [True, False])
def test_retiring_the_address_keeps_all_cover_that_needs_no_editor(
    has_extension, cover, home, programs, settings
):
    save(programs / "cline", "#!/bin/sh\n", 0o755)
    providers = save(home / ".cline/data/settings/providers.json", CLINE)
    if has_extension:
        (home / ".vscode/extensions/saoudrizwan.claude-dev-3.0.0").mkdir(parents=True)
    cover.protect("claude", "cline", "copilot")
    address = cover.call("ctxsieve/agents/status")["address"]
    models = settings.with_name("chatLanguageModels.json")
    save(models, f'[{{"url": "{address}/copilot/https/example.com/v1"}}]')

    carry_out(plan_retire_address(os.environ))
    assert models.read_text() == '[{"url": "https://example.com/v1"}]'
    assert (address in providers.read_text()) is not has_extension
    levels = [cover.status(name)["level"] for name in ("claude", "copilot", "cline")]
    assert levels == ["protected", "guarded", "not covered" if has_extension else "protected"]


def test_continue_is_protected_once_every_model_has_the_address(cover, home):
    cover.protect("continue")
    address = cover.call("ctxsieve/agents/status")["address"]
    ours = f"  - model: a\n    apiBase: {address}/continue/https/example.com/v1\n"
    ours += "    roles:\n      - chat\n"
    for models, level in [(ours + "  - uses: b\n", "not covered"), (ours, "protected")]:
        save(home / ".continue/config.yaml", f"name: mine\nmodels:\n{models}rules:\n  - c\n")
        assert cover.status("continue")["level"] == level
