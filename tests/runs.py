"""Made-up agent runs, and a harness that bundles them through the real server."""

import json
import random
import re

WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "inlet", "jetty")


def source(name, lines=60):
    """Python that shares no line with any other name's."""
    choose = random.Random(name).choice
    return "\n".join(
        f"    {name}_{choose(WORDS)}_{n} = {choose(WORDS)}({choose(WORDS)}, {choose(WORDS)})"
        for n in range(lines)
    )


def log(name, lines=3000):
    return "\n".join(f"INFO {name} handled request {n} in {n * 7 % 90} ms" for n in range(lines))


def user(text):
    return {"role": "user", "content": text}


def step(call_id, tool, arguments, result):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"id": call_id, "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


def read(name, text=None, call_id=None):
    return step(call_id or name, "Read", {"file_path": f"{name}.py"}, text or source(name))


def shell(call_id, command, result):
    return step(call_id, "Bash", {"command": command}, result)


def reading(count, start=0):
    return [message for n in range(start, start + count) for message in read(f"module{n}")]


def thinking_step(call_id, result, command="./serve"):
    """One step in Anthropic's format, with signed reasoning."""
    thought = {"type": "thinking", "thinking": f"On to {call_id}.", "signature": f"by-{call_id}"}
    call = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}
    answer = {"type": "tool_result", "tool_use_id": call_id, "content": result}
    return [
        {"role": "assistant", "content": [thought, call]},
        {"role": "user", "content": [answer]},
    ]


def bundle(server, messages, session="s", format="openai-chat", body=None, **params):
    """The messages to send, and the report."""
    request = {"messages": messages} | (body or {})
    reply = server.call(
        "ctxsieve/context/bundle", session=session, format=format, request=request, **params
    )
    return reply["request"]["messages"], reply["report"]


def recall(server, handle, **params):
    return server.call("ctxsieve/context/recall", handle=handle, **params)["text"]


def growing(server, messages, start=1, **params):
    """Bundle a run of two-message steps as its harness would, request by request."""
    return [bundle(server, messages[:n], **params) for n in range(start, len(messages) + 1, 2)]


def text_of(messages):
    return "\n".join(
        m["content"] if isinstance(m.get("content"), str) else json.dumps(m) for m in messages
    )


def unmarked(value):
    """Without cache markers, which move from request to request."""
    if isinstance(value, dict):
        return {key: unmarked(inner) for key, inner in value.items() if key != "cache_control"}
    return [unmarked(inner) for inner in value] if isinstance(value, list) else value


def handles_in(text):
    return re.findall(r"recall ([0-9a-f]{10})", text)


def is_paired(messages):
    waiting = set()
    for message in messages:
        if message["role"] == "tool" and message["tool_call_id"] in waiting:
            waiting.remove(message["tool_call_id"])
        elif message["role"] == "tool" or waiting:
            return False
        else:
            waiting = {call["id"] for call in message.get("tool_calls") or []}
    return not waiting
