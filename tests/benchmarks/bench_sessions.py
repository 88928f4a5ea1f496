"""Sizes of progress notes, and the CPU time of appending, polling and searching.

Usage: python tests/benchmarks/bench_sessions.py [FOLDER of runs, each JSON with chat `messages`]
"""

import json
import os
import random
import statistics
import string
import sys
import tempfile
import time
from pathlib import Path

import tiktoken

from ctxsieve import providers
from ctxsieve.progress import Progress
from ctxsieve.service import Service
from ctxsieve_protocol import session
from ctxsieve_protocol.base import SessionParams

FORMAT = "openai-chat"
ALPHABETS = {
    "hex": "0123456789abcdef",
    "letters": string.ascii_letters,
    "paths": string.ascii_lowercase + "////..--__123",
    "signs": string.punctuation,
    "Han": [chr(code) for code in range(0x4E00, 0xA000)],
    "kana": [chr(code) for code in range(0x3041, 0x3100)],
    "Hangul": [chr(code) for code in range(0xAC00, 0xD7A4)],
    "emoji": [chr(code) for code in range(0x1F300, 0x1F600)],
}


def step(number, result, tool="Bash", **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"id": f"c{number}", "type": "function", "function": function}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": result},
    ]


def ordinary_step(number):
    lines = (f"src/m{number}.py:{n}: handler_{number}_{n} retries twice" for n in range(15))
    return step(number, "\n".join(lines), command=f"./inspect m{number}")


def dense_run(alphabet):
    chance = random.Random(0)

    def noise(size):
        return "".join(chance.choices(alphabet, k=size))

    messages = [{"role": "user", "content": noise(900)} for _ in range(3)]
    messages += step("t", "ok", "TodoWrite", todos=[{"content": noise(60)} for _ in range(20)])
    for n in range(30):
        messages += step(f"w{n}", "ok", "Write", path=noise(40))
        messages += step(n, f"Exit code 1\nerror: {noise(90)}", command=f"make t{n}")
    return [*messages, {"role": "assistant", "content": noise(900)}]


def notes_of(messages, every):
    progress = Progress()
    for index, message in enumerate(providers.parse_messages(FORMAT, messages)):
        progress.add(index, message, {})
        if index % every == 0 or index == len(messages) - 1:
            yield progress.note()


def note_sizes(runs):
    try:
        encoding = tiktoken.get_encoding("o200k_base")
    except Exception:
        print("note sizes: skipped, as the o200k vocabulary is not at hand")
        return

    def count(text):
        return len(encoding.encode(text, disallowed_special=()))

    sizes = [[count(note) for note in notes_of(messages, 10)] for messages in runs]
    every = [size for run in sizes for size in run]
    print(f"{len(every)} notes of {len(runs)} runs: median {statistics.median(every):.0f} tokens,")
    print(f"  largest {max(every)}")
    wholes = [count("\n".join(map(text_of, providers.parse_messages(FORMAT, run)))) for run in runs]
    shares = [run[-1] / whole for run, whole in zip(sizes, wholes, strict=True) if whole >= 100_000]
    if shares:
        print(
            f"  in {len(shares)} runs of 100k tokens or more: at most {max(shares):.2%} of the run"
        )
    dense = {name: max(map(count, notes_of(dense_run(a), 999))) for name, a in ALPHABETS.items()}
    print("largest note on random text:", ", ".join(f"{name} {n}" for name, n in dense.items()))


def text_of(message):
    return "\n".join(part.text for part in message.parts)


def timed(service, method, params):
    start = time.process_time()
    service.call(method, params)
    return (time.process_time() - start) * 1000


def append(service, name, index, messages):
    params = session.AppendParams(session=name, format=FORMAT, index=index, messages=messages)
    return timed(service, session.APPEND, params)


def growth(root):
    writer, reader = Service([root]), Service([root])  # they share nothing but the store
    listing, times = session.ListSessionsParams(), []
    for other in range(19):
        append(writer, f"other {other}", 0, ordinary_step(other))
    for number in range(5000):
        times.append(append(writer, "long", 2 * number, ordinary_step(number)))
        if number + 1 in (500, 5000):
            first = timed(Service([root]), session.STATUS, SessionParams(session="long"))
            timed(reader, session.LIST_SESSIONS, listing)
            idle = timed(reader, session.LIST_SESSIONS, listing)
            query = session.SearchParams(query="handler_7_7 retries", session="long")
            print(
                f"at {number + 1} steps: append {statistics.median(times[-200:]):.2f} ms, "
                f"list of 20 unchanged {idle:.1f} ms, first status {first:.0f} ms, "
                f"search {timed(reader, session.SEARCH, query):.0f} ms"
            )


def main():
    files = sorted(Path(sys.argv[1]).glob("*.json")) if sys.argv[1:] else []
    runs = [json.loads(file.read_bytes())["messages"] for file in files]
    note_sizes(runs or [[message for n in range(600) for message in ordinary_step(n)]])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["CTXSIEVE_HOME"] = str(Path(folder, "state"))
        Path(folder, "project").mkdir()
        growth(Path(folder, "project"))


if __name__ == "__main__":
    main()
