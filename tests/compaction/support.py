"""Shortens text as the pipeline would, alone or within a conversation."""

import json
import subprocess
from pathlib import Path

from ctxsieve.actions import action_of, shell_action
from ctxsieve.compaction.dedup import DedupIndex
from ctxsieve.compaction.shorten import shorten
from ctxsieve.transcript import Kind, Message, Part, Role

HANDLE = "0123456789"
RECALL = f"source intact, recall {HANDLE}]"


def sent(text, command="./run", handle=HANDLE, **options):
    result = shorten(text, shell_action(command), handle=handle, **options)
    assert result is None or result.lossy == (RECALL in result.text)
    return result.text if result else text


def check(text, command="./run", *, keeps=(), drops=(), **options):
    short = sent(text, command, **options)
    assert [wanted for wanted in keeps if wanted not in text] == [], "not in the input"
    assert [unwanted for unwanted in drops if unwanted not in text] == [], "not in the input"
    assert [wanted for wanted in keeps if wanted not in short] == [], short
    assert [unwanted for unwanted in drops if unwanted in short] == [], short
    return short


def captured(name):
    return (Path(__file__).parent / "fixtures" / f"{name}.txt").read_text(encoding="utf-8")


def run(*words):
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return done.stdout.decode(errors="replace"), done.returncode


def source(count, name="step"):
    return [f"    {name}_{n} = compute({n}, retries={n % 7})" for n in range(1, count + 1)]


def numbered(lines, first=1, gutter="{:6}\t"):
    return "\n".join(gutter.format(n) + line for n, line in enumerate(lines, first))


class Conversation:
    def __init__(self):
        self.dedup, self.count = DedupIndex(), 0

    def call(self, tool, arguments, result, failed=False, **options):
        """Returns the result as it is sent. `last` then holds what `shorten` said."""
        call = Part(Kind.CALL, json.dumps(arguments), "id", tool)
        self.dedup.add(self.count, Message(Role.ASSISTANT, (call,)), {})
        options.setdefault("handle", HANDLE)
        self.last = shorten(result, action_of(call), seen=self.dedup, **options)
        part = Part(Kind.RESULT, self.last.text if self.last else result, "id", failed=failed)
        self.dedup.add(self.count + 1, Message(Role.TOOL, (part,)), {"id": call})
        self.count += 2
        return part.text

    def read(self, lines, path="src/app.py", first=1, **options):
        return self.call("Read", {"file_path": path}, numbered(lines, first), **options)

    def shell(self, command, result, **options):
        return self.call("Bash", {"command": command}, result, **options)
