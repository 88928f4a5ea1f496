import io
import json

import pytest

from ctxsieve.agents.logs.reader import Log
from ctxsieve.agents.transcripts import message_lines, read_log, read_transcripts
from ctxsieve.cost.prices import Usage
from ctxsieve.transcript import Kind
from tests.logs import ClaudeLog, codex, codex_log, codex_total, codex_usage, jsonl

CALL = {"id": "a", "type": "function", "function": {"name": "bash", "arguments": '{"cmd":"ls"}'}}
GROSS = {
    "prompt_tokens": 100,
    "completion_tokens": 7,
    "prompt_tokens_details": {"cached_tokens": 60},
}
CHAT = [
    {"role": "user", "content": "go"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "a", "content": "a.py"},
]
ORIGIN = {
    "tool_call_id": "a",
    "model_response": {"id": "r", "usage": GROSS, "choices": [{"message": CHAT[1]}]},
}
BILLED = Usage(40, 60, 0, 0, 7)

# In each, the user says "go", and the model lists the files.
DOCUMENTS = {
    "opencode": {
        "info": {"id": "ses"},
        "messages": [
            {"info": {"role": "user"}, "parts": [{"type": "text", "text": "go"}]},
            {
                "info": {
                    "role": "assistant",
                    "tokens": {"input": 40, "output": 3, "reasoning": 4, "cache": {"read": 60}},
                },
                "parts": [
                    {
                        "type": "tool",
                        "tool": "bash",
                        "callID": "a",
                        "state": {"input": {"command": "ls"}, "output": "a.py"},
                    },
                    {"type": "step-finish", "tokens": {"input": 40, "output": 3}},
                ],
            },
        ],
    },
    "gemini-cli": {
        "sessionId": "g",
        "messages": [
            {"type": "user", "content": [{"text": "go"}]},
            {
                "type": "gemini",
                "tokens": {"input": 100, "cached": 60, "output": 3, "thoughts": 4},
                "toolCalls": [
                    {
                        "id": "a",
                        "name": "run_shell_command",
                        "args": {"command": "ls"},
                        "result": [{"functionResponse": {"response": {"output": "a.py"}}}],
                    }
                ],
            },
        ],
    },
    "atif": {
        "schema_version": "ATIF-v1.2",
        "steps": [
            {"source": "user", "message": "go"},
            {
                "source": "agent",
                "timestamp": "t",
                "message": "Listing.",
                "metrics": {"prompt_tokens": 100, "cached_tokens": 60, "completion_tokens": 7},
            },
            {
                "source": "agent",
                "timestamp": "t",
                "message": "Executed Bash a",
                "tool_calls": [
                    {"tool_call_id": "a", "function_name": "Bash", "arguments": {"command": "ls"}}
                ],
                "observation": {"results": [{"source_call_id": "a", "content": "a.py"}]},
            },
        ],
    },
    "mini-swe-agent": {
        "trajectory_format": "mini-swe-agent-1",
        "messages": [
            CHAT[0],
            {
                "role": "assistant",
                "content": "Look.\n```bash\nls\n```",
                "extra": {"response": {"usage": GROSS}},
            },
            {"role": "user", "content": "a.py"},
        ],
    },
    "swe-agent": {
        "trajectory": [],
        "history": [*CHAT[:2], {"role": "tool", "tool_call_ids": ["a"], "content": "a.py"}],
        "info": {"model_stats": {"tokens_sent": 100, "tokens_received": 7, "api_calls": 1}},
    },
    "openhands": [
        {"id": 0, "source": "user", "action": "message", "args": {"content": "go"}},
        {"id": 1, "source": "agent", "action": "run", "tool_call_metadata": ORIGIN},
        {
            "id": 2,
            "source": "agent",
            "observation": "run",
            "cause": 1,
            "content": "a.py",
            "tool_call_metadata": ORIGIN,
        },
    ],
}
REQUESTS = {
    "list": CHAT,
    "chat": {"model": "m", "messages": CHAT},
    "anthropic": {
        "system": "Be brief.",
        "messages": [
            CHAT[0],
            {
                "role": "assistant",
                "content": [
                    {"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "ls"}}
                ],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "a", "content": "a.py"}],
            },
        ],
    },
    "responses": {
        "input": [
            CHAT[0],
            {"type": "reasoning", "summary": [], "encrypted_content": "opaque"},
            {"type": "function_call", "call_id": "a", "name": "shell", "arguments": '{"cmd":"ls"}'},
            {"type": "function_call_output", "call_id": "a", "output": "a.py"},
        ]
    },
}


def read(text):
    return read_log(io.BytesIO(text.encode()), Log())


def usage(log):
    return sum((request.usage for run in log.runs for request in run.requests), Usage())


@pytest.mark.parametrize("name", DOCUMENTS | REQUESTS)
def test_every_document_gives_the_same_conversation(name):
    text = json.dumps((DOCUMENTS | REQUESTS)[name], indent=1)
    [transcript] = read_transcripts(text)
    parts = [(index, part) for index, m in enumerate(transcript.messages) for part in m.parts]
    [call] = (part for _, part in parts if part.kind is Kind.CALL)
    [(index, result)] = (pair for pair in parts if pair[1].kind is Kind.RESULT)
    assert result.call_id == call.call_id
    assert (transcript.messages[0].text, index, result.text) == ("go", 2, "a.py")
    assert '"ls"' in call.text
    lines = [line for line, _ in message_lines(text)]
    assert lines[0] < lines[1] <= lines[2]
    assert {text.split("\n")[line].strip() for line in lines} == {"{"}


@pytest.mark.parametrize("agent", DOCUMENTS)
def test_a_document_is_billed_once(agent):
    log = read(json.dumps(DOCUMENTS[agent]))
    assert log.runs[0].agent == agent
    assert usage(log) == (Usage(100, output_tokens=7) if agent == "swe-agent" else BILLED)
    assert not log.skipped


def test_messages_may_stand_one_on_each_line():
    assert [line for line, _ in message_lines(jsonl(CHAT))] == [0, 1, 2]
    listed = "[\n" + ",\n".join(map(json.dumps, CHAT)) + "\n]"
    assert [line for line, _ in message_lines(listed)] == [1, 2, 3]


def test_claude_code_lines_of_one_reply_are_one_message_and_one_request():
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
    counts = {"input_tokens": 5, "cache_creation_input_tokens": 30, "output_tokens": 90}
    hour = {"cache_creation": {"ephemeral_1h_input_tokens": 20, "ephemeral_5m_input_tokens": 10}}
    log = read(jsonl(ClaudeLog().user("go").reply(thought, "Done.", **counts, **hour).records))
    [run] = log.runs
    assert [(p.kind, p.signed) for p in run.messages[1].parts] == [
        (Kind.REASONING, True),
        (Kind.TEXT, False),
    ]
    assert run.lines == [1, 2]
    assert usage(log) == Usage(5, 0, 30, 20, 90)


def test_claude_code_side_chains_and_compactions_are_contexts_of_their_own():
    main = ClaudeLog().user("first").reply("one").compact().reply("two")
    side = ClaudeLog("side", isSidechain=True, sessionId="s1").user("look").reply("found")
    main.model = "<synthetic>"
    main.reply("API Error")
    records = [*main.records[:2], *side.records, *main.records[2:]]
    said = [[m.text for m in t.messages][1:] for t in read_transcripts(jsonl(records))]
    assert said == [["found"], ["one"], ["two"]]
    assert sum(len(run.requests) for run in read(jsonl(records)).runs) == 3


def test_codex_totals_are_cumulative_and_include_the_cache():
    log = read(jsonl(codex_log()))
    assert usage(log) == Usage(1300, 900, 0, 0, 70)
    assert [(r.reply, r.model) for r in log.runs[0].requests] == [(1, "gpt-5"), (3, "gpt-5")]
    assert log.runs[0].preamble.text == "Be brief."


@pytest.mark.parametrize("order", [1, -1])
def test_codex_reports_a_request_twice(order):
    record = codex("token_usage_record", response_id="r", usage=codex_usage(500, 100, 5))
    twice = [record, codex_total((2700, 1000, 75), (500, 100, 5))][::order]
    assert usage(read(jsonl(codex_log() + twice))) == Usage(1700, 1000, 0, 0, 75)


def test_codex_total_that_starts_again():
    assert usage(read(jsonl([*codex_log(), codex_total((300, 0, 1))]))).input_tokens == 1600


def test_claude_code_attachments_and_request_shapes_were_sent_too():
    mention = {"type": "file", "content": {"file": {"content": "old way"}}}
    log = ClaudeLog().add("progress").user("go").add("attachment", attachment=mention)
    log.add("attachment", attachment={"type": "x"}, rendered=[{"content": "new way"}])
    log.add("attachment", attachment={"type": "hook_success", "content": "never sent"})
    log.add("api-request-shape", shape={"system": "Be brief.", "tools": [{"name": "Read"}]})
    [run] = read(jsonl(log.records)).runs
    assert ["old way" in run.messages[1].text, run.messages[2].text] == [True, "new way"]
    assert (len(run.messages), run.midway) == (3, False)
    assert (run.preamble.text, run.preamble.of(Kind.TOOL)[0].tool) == ("Be brief.", "Read")
