"""How long `ctxsieve audit` takes over 1 GB of logs, and how much memory. Linux and macOS.

    python tests/benchmarks/bench_audit.py [FOLDER]

Without a folder of logs it writes its own, in two shapes, and checks the totals too.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.logs import ClaudeLog, jsonl

SIZE = 10**9
WORDS = ["self", "return", "value", "if", "for", "in", "None", "=", "(", ")", "config", "path"]


def session(steps, lines):
    """A log whose every id holds NAME, and the output tokens that it bills."""
    log, rng = ClaudeLog("NAME").user("Fix the build"), random.Random(0)
    for step in range(steps):
        rows = (" ".join(rng.choices(WORDS, k=8)) for _ in range(rng.randint(1, lines)))
        text = "\n".join(f"{n}\t    {row} name_{step}_{n}" for n, row in enumerate(rows, 1))
        log.tool("Read", {"file_path": f"src/module_{step}.py"}, text)
    replies = (record["message"] for record in log.records if record["type"] == "assistant")
    return jsonl(log.records), sum(reply["usage"]["output_tokens"] for reply in replies)


def write(folder, steps, lines, one_file):
    text, output = session(steps, lines)
    copies = -(-SIZE // len(text))
    for number in range(copies):
        with (folder / f"{0 if one_file else number}.jsonl").open("a") as file:
            file.write(text.replace("NAME", f"{number:04}"))
    return copies * output


def measure(label, folder, expected=None):
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as out:
        command = [sys.executable, "-I", "-m", "ctxsieve", "audit", str(folder), "--json"]
        env = os.environ | {"CTXSIEVE_HOME": scratch, "CTXSIEVE_OFFLINE": "1"}
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, cwd=scratch, env=env)
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        assert status == 0
        out.seek(0)
        report = json.load(out)
    assert expected in (None, report["total"]["usage"]["outputTokens"])
    memory = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{label}: {size / 1e6:,.0f} MB, {report['total']['requests']:,} requests "
        f"({report['analysis']['requests']:,} replayed): {seconds:.1f} s, "
        f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {memory / 1e6:.0f} MB of memory"
    )


def main():
    if len(sys.argv) > 1:
        return measure("given logs", Path(sys.argv[1]).resolve())
    for label, lines, one_file in (("many sessions", 300, False), ("one file", 40, True)):
        with tempfile.TemporaryDirectory() as folder:
            measure(label, Path(folder), write(Path(folder), 80, lines, one_file))


if __name__ == "__main__":
    main()
