"""Redaction speed, message by message, beside Kingfisher if that is installed.

    pip install kingfisher-secret-scanner
    python tests/benchmarks/bench_redaction.py [FOLDER]

FOLDER holds runs as JSON files with OpenAI chat `messages`. Without it, the text is the source of
Python's standard library. Kingfisher runs in process, where it neither validates nor updates.
"""

import json
import multiprocessing
import secrets
import statistics
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from ctxsieve.privacy.secrets import Detector
from ctxsieve.service import Service

PASSES = 5


def texts_of_runs(folder):
    for path in sorted(folder.glob("*.json")):
        for message in json.loads(path.read_bytes())["messages"]:
            content = message.get("content") or []
            if isinstance(content, str):
                yield content
            else:
                yield from (part.get("text", "") for part in content)
            yield from (call["function"]["arguments"] for call in message.get("tool_calls") or ())


def texts_of_library(size=2000):
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        source = path.read_text("utf-8")
        yield from (source[at : at + size] for at in range(0, len(source), size))


def write_notes(folder):
    notes = (f"Step {n} of the launch is named {secrets.token_hex(8)}.\n" for n in range(200))
    (folder / "notes.md").write_text("".join(notes))


def whole_redactor(folder, edit=False, restart=False):
    """In a workspace with a private file and private variables, so that every pass has work."""
    (folder / ".ctxsieveignore").write_text("notes.md\n")
    write_notes(folder)
    (folder / ".env").write_text("".join(f"KEY_{n}={secrets.token_hex()}\n" for n in range(20)))
    environ = {"CTXSIEVE_HOME": str(folder / "state"), "CTXSIEVE_OFFLINE": "1"}
    guard = Service([folder], environ).guard
    redactor = guard.snapshot()
    if edit:
        write_notes(folder)
        redactor = (Service([folder], environ).guard if restart else guard).snapshot()
    return lambda text: redactor.text(text).findings


def nothing_private(folder):
    environ = {"CTXSIEVE_HOME": str(folder / "state"), "CTXSIEVE_OFFLINE": "1"}
    redactor = Service([folder], environ).guard.snapshot()
    return lambda text: redactor.text(text).findings


def kingfisher(folder):
    from kingfisher_sdk import Scanner

    scanner = Scanner()
    return lambda text: [f for f in scanner.scan(text.encode("utf-8", "replace")) if f.visible]


CONTENDERS = {
    "whole redactor": nothing_private,
    "  private files": whole_redactor,
    "  after an edit": partial(whole_redactor, edit=True),
    "  and a restart": partial(whole_redactor, edit=True, restart=True),
    "secret detector": lambda folder: Detector().find,
    "Kingfisher": kingfisher,
}


def timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def measure(name, texts, megabytes):
    """The first pass is shown apart: RE2 builds its automaton as it meets new text."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            building, scan = timed(lambda: CONTENDERS[name](Path(folder)))
        except ImportError:
            return "not installed"
        setup = building + timed(lambda: scan("text"))[0]
        passes = [timed(lambda: sum(len(scan(text)) for text in texts)) for _ in range(1 + PASSES)]
    (first, findings), later = passes[0], statistics.median(seconds for seconds, _ in passes[1:])
    return f"{1000 * setup:9.0f} {megabytes / first:12.1f} {megabytes / later:12.1f} {findings:9}"


def main():
    texts = list(texts_of_runs(Path(sys.argv[1])) if sys.argv[1:] else texts_of_library())
    if not texts:
        sys.exit("no runs in that folder")
    megabytes = sum(len(text.encode("utf-8", "replace")) for text in texts) / 1e6
    print(f"{len(texts)} texts, {megabytes:.1f} MB; CPU time; later is the median of {PASSES}")
    print(f"{'':16} {'setup ms':>9} {'first MB/s':>12} {'later MB/s':>12} {'findings':>9}")
    for name in CONTENDERS:  # each in a new process, so that none finds another's work done
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(f"{name:16}", pool.submit(measure, name, texts, megabytes).result())


if __name__ == "__main__":
    main()
