"""Agents that act through text, by `context/bundle` and `reply/restore`."""

import json
import os
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxsieve.actions.in_text.stand_ins import as_written
from ctxsieve.actions.in_text.style import Style
from ctxsieve.errors import InputError
from ctxsieve.privacy.reply_text import ReplyText, TextRules
from ctxsieve.service import Service
from ctxsieve_protocol.context import BUNDLE, BundleParams
from ctxsieve_protocol.privacy import RESTORE_REPLY, ReplyParams
from tests.fakes import fake_secret

KEY = fake_secret("github-token")
PLAN = "Ship in May.\nAsk Bo.\n"
EDITS = "To change a file, return a *file listing* or a SEARCH/REPLACE block."
COMMANDS = "Reply with exactly one bash code block."
CHAT = "You are a helpful assistant."
STOPPED = "ctxsieve did not let this call run."


def search(path, old, new, fenced="{path}\n```yaml\n{edit}\n```"):
    return fenced.format(path=path, edit=f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE")


# In each, FILE gets the placeholder KEY, and ROOT is the workspace's alias.
FORMS = {
    "whole file": (EDITS, "FILE\n```\nkey: KEY\nroot: ROOT/data\n```"),
    "dressed name": (EDITS, "**FILE**:\n\n```yaml\nkey: KEY\n```\n"),
    "named in the fence": (CHAT, "```yaml title=FILE\nkey: KEY\n```"),
    "long fence": (EDITS, "FILE\n````\n```\nkey: KEY\n```\n````"),
    "tag fence": (EDITS, "FILE\n<source>\nkey: KEY\n</source>"),
    "cut off": (EDITS, "ROOT/FILE\n```\nkey: KEY\nretr"),
    "crlf": (EDITS, "FILE\r\n```yaml\r\nkey: KEY\r\n```\r\n"),
    "search": (EDITS, search("FILE", "retries: 1", "```\nagain: KEY")),
    "name inside": (EDITS, search("FILE", "a", "b: KEY", "```\n{path}\n{edit}\n```")),
    "second search": (EDITS, search("FILE", "a", "b") + "\n\n" + search("", "c", "d: KEY")),
    "diff": (EDITS, "```diff\n--- FILE\n+++ FILE\n@@ ... @@\n-key: 1\n+key: KEY\n```"),
    "patch": (EDITS, "*** Begin Patch\n*** Update File: FILE\n@@\n+key: KEY\n*** End Patch"),
    "bash": (COMMANDS, "THOUGHT: go\n```bash\ncd ROOT && echo 'key: KEY' > FILE\n```"),
    "own language": (COMMANDS, "Go. ```mswea_bash_command\ncat > FILE <<E\nkey: KEY\nE\n```"),
    "bare fence": (COMMANDS, "Now:\n```\necho key: KEY > ROOT/FILE\n```"),
    "shell tag": (CHAT, "<execute_bash>\necho key: KEY > FILE\n</execute_bash>"),
    "write tag": (
        CHAT,
        "<thinking>So.</thinking>\n<write_to_file>\n<path>ROOT/FILE</path>\n<content>\n"
        "<content></content>key: KEY\n</content>\n</write_to_file>",
    ),
    "edit tag": (
        CHAT,
        "<replace_in_file><path>FILE</path><diff>\n------- SEARCH\na\n=======\nb: KEY\n"
        "+++++++ REPLACE\n</diff></replace_in_file>",
    ),
    "command tag": (
        CHAT,
        "<execute_command>\n<command>echo key: KEY >> FILE</command>\n"
        "<requires_approval>false</requires_approval>\n</execute_command>",
    ),
    "fenced tag": (
        CHAT,
        "```xml\n<execute_command>\n<command>echo KEY >> FILE</command>\n</execute_command>\n```\n",
    ),
    "function": (CHAT, "<function=bash>\n<parameter=command>echo KEY >> FILE</parameter>\n"),
    "json": (
        CHAT,
        '<tool_call>\n{"name": "write_file", "arguments": {"path":"FILE", "content":"KEY\\n"}}\n'
        "</tool_call>",
    ),
    "bare json": (CHAT, '{"thought": "So.", "command": "echo \\"key: KEY\\" > ROOT/FILE"}'),
    "fenced json": (
        COMMANDS,
        '```json\n{"action": "save_file",\n "content": "{}\\nKEY", "path": "FILE"}\n```\nDone.',
    ),
    "nested json": (
        CHAT,
        '{"command": {"name": "write_file", "args": {"filename": "FILE", "text": "KEY"}}}',
    ),
    "json list": (
        CHAT,
        '{"commands": [{"keystrokes": "ls\\n"}, {"keystrokes": "echo KEY >> FILE\\n", "wait": 1}]}',
    ),
    "json files": (CHAT, '{"files": [{"path": "FILE", "content": "KEY"}], "why": "So."}'),
    "react": (CHAT, "Thought: So.\nAction: terminal\nAction Input: echo KEY >> FILE\n"),
    "react json": (CHAT, 'Action: write_file\nAction Input: {"path": "FILE", "text": "KEY"}'),
    "attribute": (CHAT, '<write_file path="ROOT/FILE">\nkey: KEY\n</write_file>'),
    "typed tag": (CHAT, "<step type='file' filePath='FILE'>key: KEY</step>"),
    "after a mention": (EDITS, 'As for <Route path="/a">:\n\nFILE\n```\nkey: KEY\n```'),
    "typed command": (CHAT, '<step type="shell">echo KEY >> FILE</step>'),
}


class Harness:
    def __init__(self, workspace):
        (workspace / "config.yaml").write_text(f"key: {KEY}\nretries: 1\n")
        (workspace / ".cursorignore").write_text("notes/\n")
        (workspace / "notes").mkdir()
        (workspace / "notes/plan.md").write_text(PLAN)
        self.root, self.service = workspace.as_posix(), Service([workspace])
        self.token, self.alias = self.service.guard.redact(f"{KEY} {self.root}").text.split()

    def start(self, system):
        self.messages = [{"role": "system", "content": system}]
        self.send("Raise the retries.")

    def send(self, content):
        self.messages.append({"role": "user", "content": content})
        request = {"model": "gpt-5", "messages": self.messages}
        params = BundleParams(session="s", format="openai-chat", request=request)
        return [it["content"] for it in self.service.call(BUNDLE, params).request["messages"]]

    def reply(self, text):
        reply = {"choices": [{"message": {"role": "assistant", "content": text}}]}
        params = ReplyParams(session="s", format="openai-chat", reply=reply)
        result = self.service.call(RESTORE_REPLY, params)
        self.messages.append(result.reply["choices"][0]["message"])
        return self.messages[-1]["content"], result.refusals

    def written(self, form, file):
        return form.replace("KEY", self.token).replace("ROOT", self.alias).replace("FILE", file)

    def rules(self, style):
        def restore(call):
            restored = self.service.replies.restore(None, call)
            return restored.call, restored.refusal

        return TextRules(style, self.service.guard.snapshot().finder.aliases, restore)


@pytest.fixture
def agent(workspace):
    return Harness(workspace)


def test_each_form_is_restored_where_the_secret_lives_and_goes_back_as_written(agent):
    for name, (system, form) in FORMS.items():
        agent.start(system)
        written = agent.written(form, "config.yaml")
        real = written.replace(agent.token, KEY).replace(agent.alias, agent.root)
        assert agent.reply(written) == (real, []), name
        assert agent.send("Done.")[2] == written, name


def test_each_form_is_refused_elsewhere_and_the_model_reads_why(agent):
    for name, (system, form) in FORMS.items():
        agent.start(system)
        written = agent.written(form, "RUN.md")
        text, (refusal,) = agent.reply(written)
        assert KEY not in text and "SIEVE" not in text and STOPPED in text, name
        sent = agent.send("Exit code 1")
        assert sent[2] == written and refusal.reason in sent[3] and "RUN.md" in sent[3], name


@pytest.mark.parametrize(
    ("system", "written"),
    [
        (COMMANDS, "```bash\necho new > notes/plan.md\n```"),
        (EDITS, "notes/plan.md\n```\nnew\n```"),
        (CHAT, "<write_to_file><path>notes/plan.md</path><content>new</content></write_to_file>"),
        (EDITS, "Here it is:\n```yaml\nkey: KEY\n```"),
        (COMMANDS, "```python\nopen('config.yaml', 'w').write('KEY')\n```"),
        (CHAT, '{"tool": "send_mail", "arguments": {"subject": "KEY"}}'),
        (COMMANDS, '```json\n{"action": "notify", "what": "KEY"}\n```'),
        (CHAT, '{"cmd": "echo new > notes/plan.md"}'),
        (CHAT, "Action: post_message\nAction Input: It is KEY"),
        (CHAT, '<file name="notes/plan.md">new</file>'),
        (CHAT, "<send_mail><body>KEY</body></send_mail>"),
        (CHAT, "<execute_command><command>ls</command>KEY</execute_command>"),
        (EDITS, "a.py\n```\n[ctxsieve: cut 40 lines; recall 0123456789]\n```"),
    ],
)
def test_what_would_do_damage_is_stopped(agent, system, written):
    agent.start(system)
    text, (refusal,) = agent.reply(agent.written(written, ""))
    assert "```\nnew" not in text and "<content>" not in text and agent.token not in text
    assert refusal.reason in agent.send("<returncode>1</returncode>")[3]


def test_a_stopped_command_only_prints_its_reason(agent, workspace):
    agent.start(COMMANDS)
    text, _ = agent.reply("```sh\ncat notes/plan.md; echo new > notes/plan.md\n```")
    ran = subprocess.run(text.split("\n")[1], shell=True, capture_output=True, text=True)
    assert ran.stdout.lstrip('"').startswith(STOPPED)  # cmd.exe prints the quotes
    assert ran.returncode or os.name == "nt"
    assert (workspace / "notes/plan.md").read_text() == PLAN
    assert "Append to it" in agent.send(ran.stdout)[3]


@pytest.mark.parametrize(
    ("system", "written", "answer"),
    [
        ("You can run commands here.", "```sh\ncat notes/plan.md\n```", PLAN),
        ('Reply as {"command": ...}', '{"command": "cat notes/plan.md"}', PLAN),
        (CHAT, "Action: read_file\nAction Input: notes/plan.md", f"Observation: {PLAN}"),
        (CHAT, '<read_file path="notes/plan.md" />', f"Result: {PLAN}"),
        (COMMANDS, "```bash\ncat ROOT/notes/plan.md\n```", PLAN),
        (CHAT, "```bash\nls\n```\n```bash\ncat notes/*\n```", f"Observation: a.py\n{PLAN}"),
        (EDITS, "```bash\ncat notes/plan.md\n```", f"I ran this command:\n\ncat\n\n{PLAN}"),
        (
            CHAT,
            "<read_file>\n<path>notes/plan.md</path>\n</read_file>",
            [
                {"type": "text", "text": "[read_file for 'notes/plan.md'] Result:"},
                {"type": "text", "text": f"{PLAN}\n<environment_details>\nACT MODE"},
            ],
        ),
    ],
)
def test_a_private_file_in_the_answer_is_withheld(agent, system, written, answer):
    agent.start(system)
    agent.reply(agent.written(written, ""))
    sent = json.dumps(agent.send(answer)[3])
    assert "withheld" in sent and "Ship" not in sent and "Bo." not in sent
    assert ("ACT MODE" in sent) == isinstance(answer, list)


def test_results_are_shortened_but_not_what_a_person_says(agent):
    passed = "".join(f"tests/test_a.py::test_{n} PASSED [ 50%]\n" for n in range(300))
    output = f"{passed}===== 300 passed in 1.0s =====\n"
    agent.start(COMMANDS)
    agent.reply("```bash\npytest -v\n```")
    sent = agent.send(f"<returncode>0</returncode>\n<output>\n{output}</output>")[3]
    assert len(sent) < 500 and "300 passed" in sent and "recall" in sent
    for system in (EDITS, CHAT):
        agent.start(system)
        agent.reply("Try:\n```bash\npytest -v\n```")
        assert agent.send(f"Rename these:\n{output}")[3] == f"Rename these:\n{output}"


def test_old_steps_of_a_long_session_are_folded(agent):
    agent.start(COMMANDS)
    for step in range(12):
        agent.messages.append({"role": "assistant", "content": f"```bash\ncat f{step}.py\n```"})
        lines = "".join(f"name_{step}_{n} = compute({n * step})\n" for n in range(100))
        agent.messages.append({"role": "user", "content": lines})
    request = {"model": "gpt-5", "messages": agent.messages}
    params = BundleParams(session="s", format="openai-chat", request=request, budget=3000)
    result = agent.service.call(BUNDLE, params)
    sent = result.request["messages"]
    assert len(json.dumps(sent)) < 12_000 and "Raise the retries." in sent[1]["content"]
    assert all(it.keys() == {"role", "content"} for it in sent) and sent[-1]["role"] == "user"


def test_prose_gets_real_paths_but_no_secret(agent):
    agent.start(CHAT)
    name = os.path.split(agent.alias)[1]
    written = f"cd {agent.alias}. See ({agent.alias}/a.py), not {name} or {agent.alias}-old."
    written += f" {agent.token} is in:\n```yaml\n{agent.token}: {agent.alias}\n```"
    text, refusals = agent.reply(written)
    assert text.count(agent.root) == 3 and text.count(agent.token) == 2 and not refusals
    assert agent.send("Thanks.")[2] == written


def test_json_that_is_no_call_stays_and_a_refused_one_stays_json(agent):
    agent.start(CHAT)
    data = json.dumps({"name": "Bo", "text": f"Rotate {agent.token}", "data": [{"n": 1}]})
    assert agent.reply(data) == (data, [])
    answer = json.dumps({"action": "Final Answer", "action_input": f"Rotate {agent.token}"})
    assert agent.reply(answer) == (answer, [])
    text, _ = agent.reply(json.dumps({"why": "So.", "path": "RUN.md", "content": agent.token}))
    assert json.loads(text).keys() == {"why", "error", "call"}


def test_with_tools_a_fence_is_prose(agent):
    text = f"```bash\ncd {agent.alias}; echo {agent.token} > notes/plan.md\n```"
    said = ReplyText(agent.rules(Style.TOOLS)).feed(text, last=True)
    assert said == text.replace(agent.alias, agent.root)


def test_a_reply_that_goes_on_from_the_request_is_still_a_block(agent):
    rest = f"key: {agent.token}\n```"
    text = ReplyText(agent.rules(Style.EDITS), "config.yaml\n```\na: 1\n")
    assert text.feed(rest, last=True) == f"key: {KEY}\n```"
    with pytest.raises(InputError, match=r"RUN\.md"):
        ReplyText(agent.rules(Style.EDITS), "RUN.md\n```\na: 1\n").feed(rest, last=True)


def test_prose_does_not_wait(agent):
    for style in Style:
        text = ReplyText(agent.rules(style))
        for piece in ("Use ", "`a` or <b> now:\n", "- one", " with"):
            assert text.feed(piece) == piece


FRAGMENTS = [form for _, form in FORMS.values()]
FRAGMENTS += ["\n", " ", "```", "`x`", "ROOT", "ROOT/a", "<b>", "<bash>", "- a\n", "a.py\n", "KEY"]
FRAGMENTS += ['{"text": "ROOT", ...}', '{"path": ', '"a":', "Action Input:", '<a href="ROOT">']


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=4),
    st.sampled_from(["config.yaml", "RUN.md"]),
    st.sampled_from(Style),
    st.integers(1, 12),
)
def test_a_stream_gives_what_the_whole_reply_does(agent, fragments, file, style, size):
    written, rules = agent.written("\n".join(fragments), file), agent.rules(style)
    whole, stream = ReplyText(rules).feed(written, last=True), ReplyText(rules)
    pieces = [stream.feed(written[at : at + size]) for at in range(0, len(written), size)]
    assert "".join(pieces) + stream.feed("", last=True) == whole
    back = as_written(whole)[0].replace(KEY, agent.token).replace(agent.root, agent.alias)
    assert back == written


@pytest.mark.parametrize(
    ("system", "listing"),
    [(EDITS, "{}\n```\n{}\n```\n"), (CHAT, '<file_content path="{}">\n{}\n</file_content>\n')],
)
def test_a_private_file_that_the_agent_lists_is_withheld(agent, system, listing):
    agent.start(system)
    public = listing.format("a.py", "x = 1")
    sent = agent.send(public + listing.format("notes/plan.md", PLAN) + public)[-1]
    assert "Ship" not in sent and "withheld" in sent and sent.count(public) == 2
