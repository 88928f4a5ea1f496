"""Writes fixtures/format-N.jsonl for the current format: `python -m tests.store.make_fixture`."""

import json
import tempfile
from pathlib import Path

from ctxsieve.service import Service
from ctxsieve.session import retention
from ctxsieve.store import FORMAT_VERSION
from ctxsieve.transcript import Kind, Part
from ctxsieve_protocol import methods
from tests.runs import handles_in, log, read, shell, source, user
from tests.store.dump import prepare, variables


def call(service, name, params):
    method = methods()[f"ctxsieve/{name}"]
    return service.call(method, method.params.model_validate(params)).model_dump(mode="json")


def fill(service, secret):
    """Gives the bundles that must come out the same again."""

    def bundle(messages, **more):
        tools = [{"type": "function", "function": {"name": "Bash", "description": "Runs it."}}]
        request = {"model": "gpt-5", "tools": tools, "messages": messages}
        params = {"session": "tidy", "format": "openai-chat", "request": request, **more}
        return params, call(service, "context/bundle", params)["request"]

    call(service, "memory/put", {"name": "dates", "kind": "constraint", "text": "Use UTC."})
    run = [user(f"Tidy the project. Push with {secret}."), *shell("a", "./serve", log("web", 90))]
    first = bundle(run)
    branch = bundle([*run, user("Stop there.")])
    bundle(run := run + read("cart", source("cart", 25)))
    folded = bundle(run := run + read("tax", source("tax", 20)), history="rewrite", budget=550)
    assert len(folded[1]["messages"]) < len(run)
    bundle(run, purpose="status")
    usage = {"inputTokens": 900, "cacheReadTokens": 100, "outputTokens": 50}
    call(service, "ledger/record", {"session": "tidy", "sequence": 1, "usage": usage})
    call(
        service, "session/annotate", {"session": "tidy", "conclusions": ["It serves."], "pin": [0]}
    )
    call(service, "output/compact", {"text": log("job", 5), "command": "./job"})
    shown = service.guard.redact(secret).text
    for arguments in (
        {"file_path": "push.sh", "content": shown},
        {"file_path": ".env", "content": "A=1"},
    ):
        service.replies.restore("tidy", Part(Kind.CALL, json.dumps(arguments), "w", "Write"))
    retention.collect_if_due(service.store, 30)
    return [first, branch, folded]


def main():
    with tempfile.TemporaryDirectory() as folder:
        state, root = Path(folder, "state"), Path(folder, "project")
        root.mkdir()
        prepare(state, root)
        service, named = (
            Service([root], {"HOME": folder, "CTXSIEVE_HOME": str(state)}),
            variables(root),
        )
        bundles = fill(service, named["<SECRET>"])
        records = list(service.store.items(""))
        texts = {key.split("/")[1]: r["text"] for key, r in records if key.startswith("text/")}
        assert set(handles_in(json.dumps(bundles))) <= texts.keys()
        asked = [
            ("ledger/list", {}),
            ("memory/list", {}),
            ("session/annotate", {"session": "tidy"}),
        ]
        answers = [(name, params, call(service, name, params)) for name, params in asked]
        expected = {
            "bundles": bundles,
            "lengths": {h: len(t) for h, t in texts.items()},
            "answers": answers,
        }
        text = "".join(
            json.dumps(line, separators=(",", ":")) + "\n" for line in [expected, *records]
        )
        service.store.close()
    for name, value in named.items():
        text = text.replace(value, name)
    assert folder not in text
    with (Path(__file__).parent / "fixtures" / f"format-{FORMAT_VERSION}.jsonl").open("x") as file:
        file.write(text)


if __name__ == "__main__":
    main()
