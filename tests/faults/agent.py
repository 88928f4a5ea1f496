"""A made-up agent whose every step holds a secret and a log that is worth cutting."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.fakes import fake_secret
from tests.support import RpcError

SECRET = fake_secret()


def step(session, number):
    arguments = json.dumps({"command": f"make part{number}"})
    call = {
        "id": f"c{number}",
        "type": "function",
        "function": {"name": "bash", "arguments": arguments},
    }
    log = "".join(f"Compiling {session}-{number} unit {line} of 150\n" for line in range(150))
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": f"c{number}", "content": f"{log}token {SECRET}\n"},
    ]


def params(session, steps, **more):
    messages = [{"role": "user", "content": f"Build {session}."}]
    messages += [message for number in range(steps) for message in step(session, number)]
    request = {"model": "gpt-5", "messages": messages}
    return {"session": session, "format": "openai-chat", "request": request, **more}


def bundle(server, session, steps, **more):
    result = server.call("ctxsieve/context/bundle", **params(session, steps, **more))
    assert SECRET not in json.dumps(result)
    return result


def sent(result):
    return result["request"]["messages"]


def handles(result):
    return re.findall(r"recall ([0-9a-f]+)\]", json.dumps(sent(result)))


def recall(server, handle):
    return server.call("ctxsieve/context/recall", handle=handle)["text"]


def refusal(function, *arguments, **named):
    with pytest.raises(RpcError) as raised:
        function(*arguments, **named)
    assert SECRET not in raised.value.message
    return raised.value


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def on_disk(folder, text):
    return any(text.encode() in data for data in files_in(folder).values())


def sql(store, statement, *values):
    with closing(sqlite3.connect(store / "1" / "cache.db", isolation_level=None)) as database:
        return database.execute(statement, values).fetchall()
