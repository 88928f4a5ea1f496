"""Builds small Claude Code and Codex logs."""

import json
from datetime import UTC, datetime

MODEL = "claude-sonnet-4-5"  # $3 for input, $15 for output
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC).timestamp()


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def stamp(time):
    return datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")


class ClaudeLog:
    """Usage follows the text, at four characters a token and with a warm cache."""

    def __init__(self, session="s1", cwd="/project", time=NOON, harness=10_000, **common):
        self.records, self.session, self.time, self.model = [], session, time, MODEL
        self.common = {"sessionId": session, "cwd": str(cwd), **common}
        self.prompt, self.cached = harness, 0

    def add(self, kind, **fields):
        parent = self.records[-1]["uuid"] if self.records else None
        link = {"parentUuid": parent, "uuid": f"{self.session}-{len(self.records)}"}
        self.records.append(
            link | self.common | {"type": kind, "timestamp": stamp(self.time)} | fields
        )
        return self

    def user(self, content):
        self.prompt += len(json.dumps(content)) // 4
        return self.add("user", message={"role": "user", "content": content})

    def reply(self, *blocks, **usage):
        """One line for each block, all with the reply's usage, as Claude Code writes them."""
        blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
        output = len(json.dumps(blocks)) // 4
        counts = {
            "input_tokens": 0,
            "cache_read_input_tokens": self.cached,
            "cache_creation_input_tokens": self.prompt - self.cached,
            "output_tokens": output,
        } | usage
        self.time += 10
        message = {"id": f"msg-{self.session}-{len(self.records)}", "model": self.model}
        for block in blocks:
            streamed = counts if block is blocks[-1] else counts | {"output_tokens": 1}
            self.add("assistant", message=message | {"content": [block], "usage": streamed})
        self.cached, self.prompt = self.prompt, self.prompt + output
        return self

    def tool(self, name, arguments, result, failed=False):
        id = f"call-{len(self.records)}"
        self.reply({"type": "tool_use", "id": id, "name": name, "input": arguments})
        answer = {"type": "tool_result", "tool_use_id": id, "content": result, "is_error": failed}
        return self.user([answer])

    def bash(self, command, result, failed=False):
        return self.tool("Bash", {"command": command}, result, failed)

    def idle(self, seconds):
        self.time, self.cached = self.time + seconds, 0
        return self

    def compact(self):
        self.prompt, self.cached = 10_000, 0
        self.add("system", subtype="compact_boundary", parentUuid=None)
        return self.user("This session is being continued from a summary.")

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(jsonl(self.records), encoding="utf-8")
        return path


def codex(kind, time=NOON, **payload):
    return {"timestamp": stamp(time), "type": kind, "payload": payload}


def codex_usage(prompt, cached, output):
    return {"input_tokens": prompt, "cached_input_tokens": cached, "output_tokens": output}


def codex_total(total, last=None):
    info = {
        "total_token_usage": codex_usage(*total),
        "last_token_usage": codex_usage(*last or total),
    }
    return codex("event_msg", type="token_count", info=info)


def codex_log(session="c1", cwd="/project"):
    """Two requests, which come to 1,300 input, 900 cached and 70 output tokens."""
    said = [{"type": "input_text", "text": "List the files"}]
    done = [{"type": "output_text", "text": "There is one."}]
    call = {"name": "exec_command", "arguments": '{"cmd": "ls"}', "call_id": "a"}
    return [
        codex("session_meta", id=session, cwd=str(cwd), base_instructions={"text": "Be brief."}),
        codex("turn_context", model="gpt-5"),
        codex("response_item", type="message", role="user", content=said),
        codex("event_msg", type="token_count", info=None),
        codex("response_item", type="reasoning", summary=[], encrypted_content="opaque"),
        codex("response_item", type="function_call", **call),
        codex_total((1000, 0, 50)),
        codex("response_item", type="function_call_output", call_id="a", output="a.py"),
        codex_total((1000, 0, 50)),
        codex("response_item", type="message", role="assistant", content=done),
        codex_total((2200, 900, 70), (1200, 900, 20)),
    ]
