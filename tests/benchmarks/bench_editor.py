"""How soon hints and diagnostics follow an edit, and what idling and a huge file cost.

Usage: bench_editor.py [FOLDER]. The documents are made of the folder's source files, by default
those of Python's standard library. CPU figures are read from /proc, so they need Linux.
"""

import os
import random
import statistics
import sys
import sysconfig
import tempfile
import time
from itertools import cycle
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from ctxsieve.lsp.editor.documents import PAUSE_SECONDS
from ctxsieve.text.outline import split_lines
from tests.fakes import fake_secret
from tests.lsp.editing import DIAGNOSTICS, Document, editor, span

LINES, EDITS, HUGE_CHARACTERS, IDLE_SECONDS = 5000, 40, 20_000_000, 10
SOURCE = (".py", ".ts", ".js", ".go", ".rs", ".java", ".c", ".md")


def source(enough):
    folder = Path(sys.argv[1] if sys.argv[1:] else sysconfig.get_path("stdlib"))
    found = folder.glob("**/*" if sys.argv[1:] else "*.py")
    files = sorted(path for path in found if path.suffix in SOURCE and path.is_file())
    random.Random(0).shuffle(files)
    texts, size = [], 0
    for path in cycle(files or sys.exit(f"{folder} holds no source files")):
        texts.append(path.read_text(errors="replace"))
        if (size := size + len(texts[-1]) + 1) >= enough:
            return "\n".join(texts)[:enough]


def cpu_seconds(server):
    threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def published(document):
    wanted = (document.uri, document.version)
    return document.server.wait_for(DIAGNOSTICS, lambda d: (d["uri"], d["version"]) == wanted)


def milliseconds(seconds):
    ordered = sorted(1000 * each for each in seconds)
    p95 = ordered[int(0.95 * len(ordered))]
    return f"p50 {statistics.median(ordered):.0f} ms, p95 {p95:.0f} ms, max {ordered[-1]:.0f} ms"


def edits(server, document):
    places, waits, cpu = random.Random(1), [], cpu_seconds(server)
    for number in range(EDITS):
        began = time.perf_counter()
        document.edit(span(places.randrange(LINES), 0), f'a = "{fake_secret(seed=number)}"\n')
        found = published(document)["diagnostics"]
        hints = document.hints()
        waits.append(time.perf_counter() - began - PAUSE_SECONDS)
    assert hints and len(found) >= EDITS
    cpu = (cpu_seconds(server) - cpu) / EDITS
    print(f"{LINES:,} lines, {len(hints)} hints, {len(found)} diagnostics")
    print(f"  both, after the {PAUSE_SECONDS * 1000:.0f} ms pause: {milliseconds(waits)}")
    print(f"  CPU for each edit: {cpu * 1000:.0f} ms")


def idle(server):
    time.sleep(1)
    before = cpu_seconds(server)
    time.sleep(IDLE_SECONDS)
    print(f"idle for {IDLE_SECONDS} s: {(cpu_seconds(server) - before) * 1000:.1f} ms of CPU")


def huge(server, path, text, small):
    """Another document is edited and asked for its hints until the huge one is done."""
    began = time.perf_counter()
    document = Document(server, path, text)
    for label in ("opened", "edited"):
        waits, pending = [], (document.uri, document.version)
        while pending not in seen(server):
            asked = time.perf_counter()
            small.edit(span(0, 0), "x")
            small.hints()
            waits.append(time.perf_counter() - asked)
            time.sleep(0.05)
        assert document.hints()
        print(f"{len(text) / 1e6:.0f} MB file {label}: done in {time.perf_counter() - began:.1f} s")
        print(f"  meanwhile, edit to hints in a small file: {milliseconds(waits)}")
        began = time.perf_counter()
        document.edit(span(LINES, 0), "x")


def seen(server):
    sent = (each["params"] for each in server.notifications if each["method"] == DIAGNOSTICS)
    return {(params["uri"], params["version"]) for params in sent}


def main():
    text = source(HUGE_CHARACTERS)
    lines = split_lines(text)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        root.mkdir()
        (root / "private.txt").write_text("".join(lines[-2000:]))
        (root / ".ctxsieveignore").write_text("private.txt\n")
        os.environ |= {"CTXSIEVE_HOME": str(Path(scratch, "state")), "CTXSIEVE_OFFLINE": "1"}
        with editor(root) as server:
            exact = not server.call("ctxsieve/text/count", text="a", model="gpt-5")["estimated"]
            print("counting with the vocabulary" if exact else "estimating: there is no vocabulary")
            document = Document(server, root / "long.py", "".join(lines[:LINES]))
            published(document)
            edits(server, document)
            idle(server)
            small = Document(server, root / "small.py", "".join(lines[:100]))
            huge(server, root / "huge.py", text, small)


if __name__ == "__main__":
    main()
