"""What a hook and a launcher add: `python -m tests.benchmarks.bench_cover`. Needs a POSIX shell."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.cover.support import save
from tests.support import CTXSIEVE

FILES, RUNS = 5000, 15


def main(home):
    project, shell = home / "project", shutil.which("sh")
    environ = {"HOME": str(home), "PATH": str(home / "bin"), "CTXSIEVE_OFFLINE": "1"}
    for number in range(FILES):
        save(project / f"src/{number % 100}/{number}.py", f"value = {number}\n")
    for number in range(50):
        save(project / f"notes/{number}.md", f"Private line {number} of the plan.\n" * 100)
    save(project / ".ctxsieveignore", "notes/\n")
    save(home / "bin/claude", "#!/bin/sh\n", 0o755)

    def seconds(command, payload=None):
        data, start = json.dumps(payload).encode(), time.perf_counter()
        subprocess.run(
            command, input=data, env=environ, cwd=project, capture_output=True, check=True
        )
        return time.perf_counter() - start

    def report(name, command, payload=None, runs=RUNS):
        times = [seconds(command, payload) for _ in range(runs)]
        print(f"{name:34} median {statistics.median(times):.3f} s, most {max(times):.3f} s")

    seconds([*CTXSIEVE, "protect", "claude", "cursor", "--yes"])
    entry = json.loads((home / ".cursor/hooks.json").read_text())["hooks"]["preToolUse"][0]
    hook, here = [shell, "-c", entry["command"]], {"cwd": str(project)}
    time.sleep(5)
    report("first hook in a project", hook, here | {"command": "ls"}, 1)
    report("hook: read", hook, here | {"file_path": "src/1/1.py", "content": "value = 1\n" * 500})
    report("hook: command", hook, here | {"command": "cat notes/1.md | head"})
    report("hook: search of the project", hook, here | {"command": "grep -rn value ."})
    report("hook: prompt", hook, here | {"prompt": "Please mend the failing test. " * 50})
    shutil.rmtree(home / ".local/share/ctxsieve/cover/hook-servers")
    report("hook that must start its server", hook, here | {"command": "ls"}, 1)
    launcher = home / ".local/share/ctxsieve/cover/bin/claude"
    report("launcher: --version", [launcher, "--version"])
    report("launcher: a session", [launcher], runs=3)
    seconds([*CTXSIEVE, "unprotect", "--yes"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
