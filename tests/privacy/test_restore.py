import json
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxsieve.privacy.placeholders import placeholder
from ctxsieve.text.markers import marker
from ctxsieve.transcript import Part
from ctxsieve_protocol.privacy import RESTORE_REPLY, ReplyParams
from tests.fakes import fake_secret

AWKWARD = "p$a'ss&1"
needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")


def standing_for(project, value):
    return placeholder("password", project.redactor.vault.keep(value))


def bash(command):
    return subprocess.run(["bash", "-c", command], capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize("restart", [False, True])
def test_a_config_written_back_keeps_its_key(project, restart):
    config = f"api_key: {fake_secret('token')}\nport: 80\n"
    project.write("config.yml", config)
    seen = project.result(config, "Read", file_path="config.yml")
    assert fake_secret("token") not in seen
    if restart:
        project.restart()
    written = project.restore("Write", file_path="config.yml", content=seen.replace("80\n", "81\n"))
    assert written["content"] == config.replace("80\n", "81\n")


def test_a_key_in_a_patch_gets_the_sign_on_every_line(project):
    key = fake_secret("private-key")
    added = "".join(f"+{line}\n" for line in project.redact(key).splitlines())
    patch = f"*** Begin Patch\n*** Add File: fixture.pem\n{added}*** End Patch"
    assert "\n+" + key.replace("\n", "\n+") + "\n" in project.restore("apply_patch", patch)


SHELL_FORMS = [
    "printenv X; X={} printenv X",
    "X='{}' printenv X",
    'X="{}" printenv X',
    "# it's a comment\nX=\"$(X='{}' printenv X)\" printenv X",
    "cat <<END\n{}\nEND",
    "cat <<'END'\n{}\nEND",
    ": <<END\nit's\nEND\nX={} printenv X",
    "X=$'{}' printenv X",
    "echo $((1<<4)) >/dev/null\nX='{}' printenv X",
    "grep -q 'cout << x' /dev/null\nX={} printenv X",
    "cat <<'END-TEXT' 2>&1 | cat\n{}\nEND-TEXT",
    ": <<A; cat <<-B\nA's\nA\n\t{}\n\tB",
    'cat <<END | tail -1\n$(echo é) "it\'s"\n{}\nEND',
    'cat <<< "{}"',
    "X=\"$(cat <<'END'\n{}\nEND\n)\" printenv X",
    "case é in é) printf '%s\\n' {};; esac",
    "export X='{}'; sh -c 'printenv X'",
]


@needs_bash
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    st.just(AWKWARD) | st.text("ab$'\"\\`&;|!* (){}#~é", min_size=1), st.sampled_from(SHELL_FORMS)
)
def test_a_value_reaches_the_command_intact(project, value, form):
    command = form.replace("{}", standing_for(project, value))
    assert bash(project.restore("Bash", command=command)["command"]) == value + "\n"


@pytest.mark.parametrize(
    "form",
    [
        "bash -c 'login {}'",
        "python3 -c \"login('{}')\"",
        "echo 'login {}' | sh",
        "sed -i 's/old/{}/' .env",
        "python3 - <<'END'\nlogin('{}')\nEND",
        "echo `login {}`",
    ],
)
def test_a_value_that_a_second_interpreter_would_read_is_refused(project, form):
    command = form.replace("{}", standing_for(project, AWKWARD))
    reason = project.refusal("Bash", command=command)
    assert "cannot be quoted safely" in reason and AWKWARD not in reason


def test_powershell_and_argument_lists(project):
    token = standing_for(project, AWKWARD)
    assert (
        project.restore("PowerShell", command=f"login '{token}'")["command"] == "login 'p$a''ss&1'"
    )
    assert project.restore("shell", command=["login", token])["command"] == ["login", AWKWARD]
    assert "quoted" in project.refusal("Write", file_path=".env", content=f"password = '{token}'")


def test_the_model_gets_back_what_it_wrote_after_a_restart(project):
    call = project.call("Bash", command=f"login '{standing_for(project, AWKWARD)}'")
    restored = project.service.replies.restore(None, call).call
    project.restart()
    resent = json.dumps(json.loads(restored.text) | {"timeout": 5})
    sent = project.sent(Part(call.kind, resent, "1", "Bash"))
    assert json.loads(sent.text) == json.loads(call.text) | {"timeout": 5}


@pytest.mark.parametrize(
    ("tool", "key"),
    [("WebFetch", "url"), ("WebSearch", "query"), ("Grep", "pattern"), ("mcp__docs__search", "q")],
)
def test_a_fetch_or_search_keeps_its_placeholder(project, tool, key):
    text = f"https://example.com/?k={project.redact(fake_secret())}"
    assert project.restore(tool, **{key: text}) == {key: text}


def test_aliases_work_as_paths_in_local_tools(project):
    real = str(project.write("src/a.py", ""))
    alias = project.redact(real)
    assert project.root.name not in alias
    assert project.restore("Read", file_path=alias) == {"file_path": real}
    assert project.restore("Glob", path=alias) == {"path": real}
    assert project.restore("WebFetch", url=alias) == {"url": alias}
    assert "withheld" in project.result("A=1", "Read", file_path=alias.replace("a.py", ".env"))


@needs_bash
def test_a_workspace_with_a_space_in_its_name(project):
    project.root = project.write("my shop's/a.txt", "hello").parent
    project.restart()
    alias = project.redact(str(project.root))
    project.register("/b.txt")
    assert "withheld" in project.result("text", "Bash", command=f"cat {alias}/b.txt")
    for form in ("cd {} && cat a.txt", 'cat "{}/a.txt"', "cat '{}/a.txt'"):
        assert bash(project.restore("Bash", command=form.format(alias))["command"]) == "hello"


@pytest.mark.parametrize(
    ("folder", "tool", "command", "expected"),
    [
        ("shop", "PowerShell", r"cd C:\{}\src", r"cd C:\{}\shop\src"),
        ("my (old) shop", "PowerShell", r"cd C:\{}\src", r"cd C:\{}\my` `(old`)` shop\src"),
        ("my shop", "PowerShell", r"cd 'C:\{}'", r"cd 'C:\{}\my shop'"),
        ("shop", "Bash", r"cd C:\{} && echo 'a b'", r"cd C:\{}\shop && echo 'a b'"),
        ("my shop", "Bash", r"cd 'C:\{}'", r"cd 'C:\{}\my shop'"),
        ("my shop", "Bash", r"cd C:\{} && echo 'a b'", None),
    ],
)
def test_an_alias_in_a_windows_path(project, tmp_path, folder, tool, command, expected):
    project.root = tmp_path / folder
    project.root.mkdir()
    project.restart()
    command = command.format(Path(project.redact(str(project.root))).name)
    if expected:
        above = "\\".join(tmp_path.parts[1:])
        assert project.restore(tool, command=command)["command"] == expected.format(above)
    else:
        assert project.refusal(tool, command=command)


def test_codex_scripts(project):
    token, alias = standing_for(project, AWKWARD), project.redact(str(project.root))
    script = 'await tools.exec_command({{cmd: "login \\"{}\\"", workdir: "{}"}}); // it\'s done'
    escape = "`" if project.root.drive else "\\\\"  # PowerShell's, or that of bash
    expected = script.format(f"p{escape}$a'ss&1", json.dumps(str(project.root))[1:-1])
    assert project.restore("exec", script.format(token, json.dumps(alias)[1:-1])) == expected
    patch = (
        "await tools.apply_patch('*** Begin Patch\\n*** Add File: .env\\n+k = {}\\n*** End Patch')"
    )
    assert project.restore("exec", patch.format(token)) == patch.format("p$a\\'ss&1")
    remote = f'await tools.web_search({{query: "{token}"}})'
    assert project.restore("exec", remote) == remote
    assert project.refusal("exec", f'const c = "{token}"; await tools.exec_command({{cmd: c}})')


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": ".env", "content": "A=1\n"}),
        ("Bash", {"command": "cat > .env <<END\nA=1\nEND"}),
        ("Bash", {"command": "cd src && cp ../.env.example ../.env"}),
        ("Bash", {"command": "echo A=1 | tee .env"}),
        ("apply_patch", {"script": "*** Begin Patch\n*** Add File: .env\n+A=1\n*** End Patch"}),
        ("exec", {"script": 'tools.exec_command({cmd: "echo A=1 > .env"})'}),
    ],
)
def test_an_unseen_private_file_is_not_overwritten(project, tool, arguments):
    assert project.refusal(tool, **arguments) is None
    project.write(".env", "DB=mine\n")
    assert ".env, a private file" in project.refusal(tool, **arguments)


def test_a_private_file_may_be_appended_to_or_be_the_models_own(project):
    project.restore("Write", file_path=".env", content="A=1\n")
    project.write(".env", "A=1\n")
    assert project.refusal("Write", file_path=".env", content="A=2\n") is None
    project.write(".env", "A=mine\n")
    assert project.refusal("Bash", command="echo B=2 >> .env") is None


def test_markers_and_unknown_placeholders_are_not_written(project):
    cut, unknown = marker("40 lines cut", "a1b2c3d4e5"), placeholder("token", "0" * 12)
    assert "marker" in project.refusal("Write", file_path="a.md", content=cut)
    assert "marker" in project.refusal("Bash", command=f"echo '{cut}' > a.md")
    assert unknown in project.refusal("Bash", command=f"login {unknown}")
    project.write("a.md", f"{cut} {unknown}")
    assert project.refusal("Write", file_path="a.md", content=f"{unknown}\n{cut}") is None


def test_a_private_line_in_a_public_file_survives_a_rewrite(project):
    line = "rebate = wholesale_margin * loyalty_discount"
    project.write("private.py", line)
    project.register("private.py")
    seen = project.redact(project.write("a.py", f"a = 1\n{line}\n").read_text())
    assert "does not hold" in project.refusal("Write", file_path="b.py", content=seen)
    assert project.restore("Write", file_path="a.py", content=seen)["content"] == f"a = 1\n{line}\n"


def reply_in(format, prose, arguments):
    if format == "anthropic":
        call = {"type": "tool_use", "id": "c", "name": "Bash", "input": arguments}
        return {"id": "m", "content": [{"type": "text", "text": prose}, call]}
    function = {"name": "Bash", "arguments": json.dumps(arguments)}
    if format == "openai-chat":
        calls = [{"id": "c", "type": "function", "function": function}]
        return {
            "choices": [{"message": {"role": "assistant", "content": prose, "tool_calls": calls}}]
        }
    said = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": prose}],
    }
    return {"output": [said, {"type": "function_call", "call_id": "c", **function}]}


@pytest.mark.parametrize("format", ["anthropic", "openai-chat", "openai-responses"])
def test_a_whole_reply(project, format):
    def restored(command):
        reply = reply_in(format, token, {"command": command})
        return project.service.call(RESTORE_REPLY, ReplyParams(format=format, reply=reply))

    token = project.redact(fake_secret())
    result = restored(f"login {token}")
    assert result.reply == reply_in(format, token, {"command": f"login {fake_secret()}"})
    assert [finding.placeholder for finding in result.restored] == [token] and not result.refusals
    [refusal] = restored(placeholder("token", "0" * 12)).refusals
    assert refusal.call_id == "c"
