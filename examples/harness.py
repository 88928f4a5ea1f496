"""A small coding agent behind ctxsieve. It asks before each command.

pip install anthropic
ANTHROPIC_API_KEY=... python harness.py MODEL "Fix the failing test"
"""

import subprocess
import sys
import uuid
from typing import Any

from anthropic import Anthropic

from ctxsieve.client import RECALL_TOOL, Client, recall_tool

BASH = {
    "name": "bash",
    "description": "Run a shell command in the project.",
    "input_schema": {
        "type": "object",
        "properties": {"command": {"type": "string"}},
        "required": ["command"],
    },
}


def bash(command: str) -> str:
    if input(f"$ {command}\nRun it? [y/N] ") != "y":
        return "The user declined."
    done = subprocess.run(command, shell=True, input=b"", capture_output=True)
    return (done.stdout + done.stderr).decode(errors="replace") + f"[exit {done.returncode}]"


def main(model: str, task: str) -> None:
    provider, session = Anthropic(), str(uuid.uuid4())
    # The history stays whole and unredacted here. Only bundles leave.
    messages: list[dict[str, Any]] = [{"role": "user", "content": task}]
    request = {
        "model": model,
        "max_tokens": 4096,
        "cache_control": {"type": "ephemeral"},
        "tools": [BASH, recall_tool("anthropic")],
        "messages": messages,
    }
    with Client() as sieve:
        while True:
            bundle = sieve.bundle(session=session, format="anthropic", request=request)
            reply = provider.messages.create(**bundle.request).to_dict()
            restored = sieve.restore_reply(session=session, format="anthropic", reply=reply)
            refusals = {refusal.call_id: refusal.reason for refusal in restored.refusals}
            messages.append({"role": "assistant", "content": restored.reply["content"]})

            results = []
            for block in restored.reply["content"]:
                if block["type"] == "text":
                    print(block["text"])
                if block["type"] != "tool_use":
                    continue
                if block["id"] in refusals:
                    text = refusals[block["id"]]
                elif block["name"] == RECALL_TOOL:
                    text = sieve.answer_recall(block["input"], session=session)
                else:
                    text = bash(block["input"]["command"])
                results.append({"type": "tool_result", "tool_use_id": block["id"], "content": text})
            if not results:
                return print(sieve.status(session=session).line)
            messages.append({"role": "user", "content": results})


if __name__ == "__main__":
    main(*sys.argv[1:])
