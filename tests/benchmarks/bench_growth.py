"""Time and memory of the real server at one size and at ten times that size. Linux only.

Usage: python -m tests.benchmarks.bench_growth
"""

import os
import re
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.runs import bundle, log, read, shell, source, user
from tests.support import sidecar

MODEL = {"model": "gpt-5"}


def megabytes(server, field):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def baseline(server):
    """Megabytes in use now. The peak is counted from here on."""
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
    return megabytes(server, "VmRSS")


@contextmanager
def fresh(root=None):
    """A server with empty state, which has loaded all that it loads only once."""
    with tempfile.TemporaryDirectory() as home:
        Path(home, "project").mkdir()
        env = {"HOME": home, "CTXSIEVE_HOME": f"{home}/state", "CTXSIEVE_OFFLINE": "1"}
        with sidecar(root or Path(home, "project"), env) as server:
            if root is None:
                bundle(server, history(3), "warm-up", body=MODEL)
            yield server


def timed(call, *arguments, **keywords):
    start = time.perf_counter()
    call(*arguments, **keywords)
    return time.perf_counter() - start


def history(steps, seed=""):
    run = [user("Tidy the project.")]
    for n in range(steps):
        name = f"part{seed}{n}"
        run += read(name, source(name, 30)) if n % 2 else shell(name, f"./run {n}", log(name, 40))
    return run


def long_history(mode):
    def measure(steps):
        run = history(steps + 5)
        with fresh() as server:
            base = baseline(server)
            first = timed(bundle, server, run[: 2 * steps + 1], history=mode, body=MODEL)
            ends = range(2 * steps + 3, len(run) + 1, 2)
            later = [timed(bundle, server, run[:end], history=mode, body=MODEL) for end in ends]
            return {
                "first bundle, s": first,
                "next bundle, ms": 1000 * statistics.median(later),
                "memory added, MB": megabytes(server, "VmHWM") - base,
                "memory in all, MB": megabytes(server, "VmHWM"),
            }

    return measure


def appending(steps):
    run = history(steps + 50)
    with fresh() as server:

        def append(start, end):
            params = {"session": "s", "format": "openai-chat", "index": start}
            return timed(server.call, "ctxsieve/session/append", messages=run[start:end], **params)

        append(0, 2 * steps + 1)
        later = [append(start, start + 2) for start in range(2 * steps + 1, len(run), 2)]
        return {"one more step, ms": 1000 * statistics.median(later)}


def output(make):
    def measure(size):
        with fresh() as server:
            base = baseline(server)
            seconds = timed(bundle, server, [user("Go."), *shell("a", "./serve", make(size))])
            peak = megabytes(server, "VmHWM")
            return {
                "bundle, s": seconds,
                "memory added, MB": peak - base,
                "memory in all, MB": peak,
            }

    return measure


def big_workspace(files):
    with tempfile.TemporaryDirectory() as root:
        for n in range(files):
            path = Path(root, f"area{n // 2000}", f"package{n // 50}", f"module{n}.py")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source(f"m{n}", 3))
        Path(root, ".ctxsieveignore").write_text("area0/\n")
        time.sleep(3)  # folders changed a moment ago are looked at again on each request
        with fresh(Path(root)) as server:
            times = [timed(server.call, "ctxsieve/text/redact", text=f"hi {n}") for n in range(60)]
            return {
                "first request, s": times[0],
                "later request, ms": 1000 * statistics.median(times[1:]),
                "memory, MB": megabytes(server, "VmHWM"),
            }


def compare(title, measure, size):
    small, large = measure(size), measure(10 * size)
    print(f"{title}: {size:,} and {10 * size:,}")
    for name in small:
        ratio = large[name] / small[name] if small[name] > 0 else float("nan")
        print(f"  {name:20}{small[name]:10.2f}{large[name]:10.2f}   x{ratio:.1f}", flush=True)


def many_requests(sessions=200, steps=50):
    with fresh() as server:
        held = []
        for session in range(sessions):
            run = history(steps, seed=f"s{session}x")
            for end in range(3, len(run) + 1, 2):
                bundle(server, run[:end], str(session), body=MODEL)
            if (session + 1) % (sessions // 5) == 0:
                held.append(f"{megabytes(server, 'VmRSS'):.0f}")
        vocabulary = "with" if os.environ.get("TIKTOKEN_CACHE_DIR") else "without"
        print(f"MB after each fifth of {sessions * steps:,} bundles, {vocabulary} the vocabulary:")
        print(f"  {', '.join(held)}; peak {megabytes(server, 'VmHWM'):.0f}")


if __name__ == "__main__":
    compare("Steps, frozen", long_history("frozen"), 500)
    compare("Steps, rewrite", long_history("rewrite"), 500)
    compare("Steps, appended", appending, 500)
    compare("Bytes of log", output(lambda size: log("api", size // 35)[:size]), 1_000_000)
    compare(
        "Bytes in one line",
        output(lambda size: source("x", size // 30).replace("\n", ";")[:size]),
        100_000,
    )
    compare("Files in the workspace", big_workspace, 10_000)
    many_requests()
