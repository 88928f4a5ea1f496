"""CPU time of a bundle through the server: as a session grows, among many, and in two processes.

    python -m tests.benchmarks.bench_turns [PYTHON of another version, to run beside this one]

Linux only.
"""

import statistics
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.benchmarks.bench_growth import MODEL, history, megabytes
from tests.runs import bundle
from tests.support import sidecar


@contextmanager
def servers(python, count=1):
    """They share a new store."""
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        (root := Path(home, "project")).mkdir()
        env = {"HOME": home, "CTXSIEVE_HOME": f"{home}/state", "CTXSIEVE_OFFLINE": "1"}
        command = [python, "-m", "ctxsieve", "serve"]
        yield [stack.enter_context(sidecar(root, env, command)) for _ in range(count)]


def cpu_ms(server):
    threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6


def cost(server, messages, session="s"):
    before = cpu_ms(server)
    bundle(server, messages, session, body=MODEL)
    return cpu_ms(server) - before


def growing(pythons, steps=100):
    run = history(steps)
    with ExitStack() as stack:
        each = [stack.enter_context(servers(python))[0] for python in pythons]
        rows = [[cost(it, run[:end]) for it in each] for end in range(3, len(run) + 1, 2)]
    medians = (f"{statistics.median(times):.1f} ms" for times in zip(*rows, strict=True))
    print(f"median bundle of a session that grows to {steps} steps: {', against '.join(medians)}")


def side_agents(python, count, steps=30):
    runs = {f"agent {n}": history(steps + 4, seed=f"a{n}x") for n in range(count)}
    with servers(python) as [server]:
        ends = range(2 * steps + 1, 2 * steps + 10, 2)
        times = [cost(server, run[:end], name) for end in ends for name, run in runs.items()]
        return statistics.mean(times[count:]), megabytes(server, "VmHWM")


def processes(python, count, steps=500):
    run = history(steps + 13)
    with servers(python, count) as each:
        ends = range(2 * steps + 1, len(run) + 1, 2)
        times = [cost(each[turn % count], run[:end]) for turn, end in enumerate(ends)]
        return statistics.mean(times[2:]), megabytes(each[0], "VmHWM")


def compare(label, measure, few, many):
    (low, memory), (high, more_memory) = measure(sys.executable, few), measure(sys.executable, many)
    print(
        f"{few} and {many} {label}: {low:.1f} and {high:.1f} ms a request (x{high / low:.1f}), "
        f"{memory:.0f} and {more_memory:.0f} MB",
        flush=True,
    )


if __name__ == "__main__":
    growing([sys.executable, *sys.argv[1:2]])
    compare("side agents", side_agents, 30, 40)
    compare("processes on 500 steps", processes, 1, 2)
