"""What privacy costs a request in small and huge workspaces, and how often it hits public code.

python tests/benchmarks/bench_privacy.py
"""

import random
import statistics
import sysconfig
import tempfile
import time
from pathlib import Path

from ctxsieve.service import Service


def service_in(root):
    environ = {"CTXSIEVE_HOME": str(root.parent / "state"), "CTXSIEVE_OFFLINE": "1"}
    return Service([root], environ | {"HOME": str(root.parent)})


def milliseconds(work):
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def requests(root, name, rules):
    (root / ".ctxsieveignore").write_text(rules)
    time.sleep(0.1)  # a file this young would be read again by every request
    guard = service_in(root).guard
    first = milliseconds(guard.snapshot)
    later = statistics.median(milliseconds(guard.snapshot) for _ in range(200))
    print(f"{name:34} {first:11.0f} {later:9.2f}")


def fill(root, folders, files):
    words = Path(random.__file__).read_text("utf-8").split()
    choose = random.Random(0).choices
    for number in range(folders):
        (folder := root / "src" / str(number // 50) / str(number)).mkdir(parents=True)
        for file in range(files):
            (folder / f"{file}.py").write_text(" ".join(choose(words, k=40)), "utf-8")
    (root / ".env").write_text(f"KEY={random.randbytes(16).hex()}\n")


def public_lines_withheld(root):
    """With one module of the standard library private, on all the others."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    texts = [path.read_text("utf-8") for path in modules]
    (root / ".ctxsieveignore").write_text("*.py\n")
    withheld = lines = 0
    for index in random.Random(0).sample(range(len(texts)), 5):
        (project := root / str(index)).mkdir()
        (project / "private.py").write_text(texts[index], "utf-8")
        redactor = service_in(project).guard.snapshot()
        for text in texts[:index] + texts[index + 1 :]:
            found = [it for it in redactor.find(text) if it.source == "private.py"]
            withheld += sum(1 + text.count("\n", it.start, it.end) for it in found)
            lines += text.count("\n")
    print(f"public lines withheld because a private module shares them: {withheld} of {lines}")


def main():
    print(f"{'CPU time':34} {'first ms':>11} {'later ms':>9}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        small, huge, library = (Path(scratch, name) for name in ("small", "huge", "library"))
        fill(small, 50, 10)
        requests(small, "500 files", "/src/0/1/\n")
        fill(huge, 5000, 20)
        requests(huge, "100,000 files", "/src/0/1/\n*.secret\n")
        requests(huge, "100,000 files, all private", "src/\n")
        library.mkdir()
        public_lines_withheld(library)


if __name__ == "__main__":
    main()
