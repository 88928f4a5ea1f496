"""What 100 MB of private files cost: the first index, a later start, and each bundle. Linux only.

    python -m tests.benchmarks.bench_index

The files are 19,999 notes of made-up words, 80 MB in all, and one table of 20 MB. The session reads
modules of the standard library, 4,000 characters a step. CPU time is the server's own.
"""

import json
import os
import random
import re
import statistics
import sysconfig
import tempfile
import time
from pathlib import Path

from tests import support

NOTES, NOTE_BYTES, TABLE_BYTES, STEPS = 19_999, 4000, 20_000_000, 120


def fill(root):
    """Returns a line of the last note, and the last row's e-mail address."""
    choices = random.Random(0)
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    words = ["".join(choices.choices(syllables, k=choices.randint(1, 4))) for _ in range(30_000)]
    for number in range(NOTES):
        (folder := root / "private" / str(number // 100)).mkdir(parents=True, exist_ok=True)
        lines = [" ".join(choices.choices(words, k=10)) + "." for _ in range(NOTE_BYTES // 61 + 1)]
        (folder / f"{number}.md").write_text("\n".join(lines))
    with (root / "private/people.csv").open("w") as table:
        size = table.write("id,name,email,account,salary\n")
        while size < TABLE_BYTES:
            first, last = choices.choices(words, k=2)
            email, account = f"{first}.{last}@brightwater.lan", choices.getrandbits(48)
            size += table.write(f"{size},{first} {last},{email},AC{account},{account % 99_999}\n")
    return lines[-1], email


def spent(server):
    """Seconds of CPU time, over all its threads, and its peak memory in MB."""
    process = Path("/proc", str(server.process.pid))
    threads = (path.read_text().split()[0] for path in process.glob("task/*/schedstat"))
    peak = re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]
    return sum(map(int, threads)) / 1e9, int(peak) / 1000


def bundles(server, session):
    """The median wall and CPU time, in milliseconds."""
    messages, times = [{"role": "user", "content": "Explain these modules."}], []
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[:STEPS]:
        call = {"name": "read", "arguments": json.dumps({"path": path.name})}
        messages += [
            {"role": "assistant", "tool_calls": [{"id": path.stem, "function": call}]},
            {"role": "tool", "tool_call_id": path.stem, "content": path.read_text("utf-8")[:4000]},
        ]
        cpu, start = spent(server)[0], time.perf_counter()
        request = {"messages": messages}
        server.call(
            "ctxsieve/context/bundle", session=session, format="openai-chat", request=request
        )
        times.append((time.perf_counter() - start, spent(server)[0] - cpu))
    return [1000 * statistics.median(column) for column in zip(*times, strict=True)]


def measure(label, root, private=()):
    home = {"HOME": str(root.parent), "CTXSIEVE_HOME": str(root.parent / "state")}
    start = time.perf_counter()
    with support.sidecar(root, home | {"CTXSIEVE_OFFLINE": "1"}) as server:
        redacted = server.call("ctxsieve/text/redact", text="\n".join(private))["text"]
        ready, (cpu, peak) = time.perf_counter() - start, spent(server)
        assert not any(text in redacted for text in private)
        wall, busy = bundles(server, label)
    print(f"{label:16} {ready:8.2f} {cpu:8.2f} {peak:8.0f} {wall:10.1f} {busy:8.1f}", flush=True)


def main():
    support.TIMEOUT = 600
    print(f"{'':16} {'ready s':>8} {'CPU s':>8} {'peak MB':>8} {'bundle ms':>10} {'CPU ms':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        empty, full = Path(scratch, "empty"), Path(scratch, "full")
        empty.mkdir()
        private = fill(full)
        (full / ".ctxsieveignore").write_text("private/\n")
        measure("first index", full, private)
        measure("a later process", full, private)
        measure("nothing private", empty)
        (empty / ".env").write_text(f"KEY={os.urandom(16).hex()}\n")
        measure("one .env", empty)
        size = sum(path.stat().st_size for path in Path(scratch).glob("state/store/index/*/*"))
        print(f"the index takes {size / 1e6:.0f} MB on disk")


if __name__ == "__main__":
    main()
