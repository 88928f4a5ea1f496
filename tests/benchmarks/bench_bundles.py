"""Whether a bundle of the workspace holds the lines that a task must change, and how fast it is.

    python -m tests.benchmarks.bench_bundles [lines|speed]

Each commit of this repository up to LAST is a task: its message is the goal, its parent is the
workspace, and the budget is 16,000 tokens. A commit's lines are the source lines (not tests, docs
or generated files) that it changed or removed, and the line above each pure insertion. Blank lines
do not count. The baseline takes whole files in BM25 order, and skips those that no longer fit.
The ranking was tuned on every second commit; the others are held out.
"""

import math
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from functools import cache
from pathlib import Path

from tests.inprocess import InProcess
from tests.support import CTXSIEVE

REPOSITORY = Path(__file__).parents[2]
LAST, BUDGET, FILES = "b2d7f9c", 16_000, 5000
SOURCE = re.compile(r"(?:sidecar|protocol|editor-ext/src)/.*\.(?:py|ts|css)$")
GENERATED = ("client-ts/src/protocol.ts", "package-lock.json")
BLOCK = re.compile(r'^<file path="([^"]+)"(?: lines="([\d,-]+)" of="\d+")?>$', re.M)


def git(*arguments, folder=REPOSITORY):
    command = ["git", "-C", folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def changed_lines(commit):
    """The file and number, in the parent, of each line."""
    lines, name = set(), ""
    for row in git("diff", "-U0", "-M", f"{commit}^", commit).split("\n"):
        if row.startswith(("--- a/", "--- /dev/null")):
            name = row.removeprefix("--- a/")
        elif hunk := re.match(r"@@ -(\d+)(?:,(\d+))? ", row):
            if not SOURCE.match(name) or name.endswith(GENERATED):
                continue
            start, count, text = int(hunk[1]), int(hunk[2] or 1), lines_at(f"{commit}^", name)
            while not count and start > 1 and not text[start - 1].strip():
                start -= 1
            numbers = range(start, start + count) if count else [max(start, 1)]
            lines |= {(name, number) for number in numbers if text[number - 1].strip()}
    return lines


@cache
def lines_at(commit, name):
    return git("show", f"{commit}:{name}").split("\n")


def tasks():
    for commit in git("rev-list", "--reverse", "--min-parents=1", "--max-parents=1", LAST).split():
        if lines := changed_lines(commit):
            yield commit, git("log", "-1", "--format=%B", commit).strip(), lines


@cache
def words(text):
    return Counter(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", text))


def whole_files(root, goal, count):
    """The baseline: Okapi BM25 on each file's path and text, with identifiers split."""
    names = [name for name in git("ls-files", folder=root).split() if not name.endswith(GENERATED)]
    texts = {name: (root / name).read_text("utf-8", "replace") for name in names}
    bags = {name: words(f"{name} {text}") for name, text in texts.items() if "\0" not in text}
    sizes = {name: bag.total() for name, bag in bags.items()}
    average, scores = statistics.mean(sizes.values()), Counter()
    for word in words(goal):
        holders = [name for name, bag in bags.items() if word in bag]
        rarity = math.log(1 + (len(bags) - len(holders) + 0.5) / (len(holders) + 0.5))
        for name in holders:
            half = 1.2 * (0.25 + 0.75 * sizes[name] / average)
            scores[name] += rarity * bags[name][word] / (bags[name][word] + half)
    taken, room = set(), BUDGET
    for name, _ in scores.most_common():
        if (tokens := count(f'<file path="{name}">\n{texts[name]}</file>\n\n')) <= room:
            taken.add(name)
            room -= tokens
    return taken


def share_shown(text, lines):
    spans = {name: ranges or "1-999999" for name, ranges in BLOCK.findall(text)}
    return statistics.mean(
        any(int(a) <= number <= int(b) for a, b in re.findall(r"(\d+)-(\d+)", spans.get(name, "")))
        for name, number in lines
    )


def bundle(server, goal):
    request = {"messages": [{"role": "user", "content": goal}]}
    params = {"session": "s", "format": "openai-chat", "purpose": "subtask", "recall": False}
    result = server.call(
        "ctxsieve/context/bundle", request=request, files=["."], budget=BUDGET, **params
    )
    content = result["request"]["messages"][-1]["content"]
    text = content if isinstance(content, str) else "\n\n".join(part["text"] for part in content)
    return text, result["report"]["tokens"]["after"]


def measure_lines(scratch):
    root = scratch / "checkout"
    git("clone", "--quiet", "--shared", "--no-checkout", ".", root)
    rows = []
    for commit, goal, lines in tasks():
        git("checkout", "--quiet", "--force", f"{commit}^", folder=root)
        server = InProcess(root)
        if not rows:
            count = cache(server.service.counter.count)
        text, tokens = bundle(server, goal)
        taken = whole_files(root, goal, count)
        baseline = statistics.mean(name in taken for name, _ in lines)
        rows.append((share_shown(text, lines), baseline, len(lines), tokens))
    for label, part in (("tuned on", rows[::2]), ("held out", rows[1::2]), ("all", rows)):
        ours, baseline, sizes, tokens = zip(*part, strict=True)
        print(f"{label}: {len(part)} commits, {sum(sizes)} lines, at most {max(tokens)} tokens")
        for how, weights in (("mean of commits", None), ("all lines pooled", sizes)):
            a, b = statistics.fmean(ours, weights), statistics.fmean(baseline, weights)
            print(f"  {how}: {a:.1%}, against {b:.1%} for whole files: {a / b:.2f} times")


def measure_speed(scratch):
    """The workspace is real code: the installed packages, and then the standard library."""
    root = scratch / "large"
    for folder in ("purelib", "stdlib"):
        top = Path(sysconfig.get_path(folder))
        room = FILES - len(list(root.rglob("*.py")))
        for file in [file for file in sorted(top.rglob("*.py")) if file.stat().st_size][:room]:
            (copy := root / folder / file.relative_to(top)).parent.mkdir(
                parents=True, exist_ok=True
            )
            shutil.copy(file, copy)
    sizes = [file.stat().st_size for file in root.rglob("*.py")]
    git("init", "--quiet", folder=root)
    print(f"{len(sizes)} files, {sum(sizes) / 1e6:.0f} MB")
    goals = ["Retry a request that times out", "Where is a cookie's expiry parsed?"] * 2
    for number, goal in enumerate(goals):
        command = [*CTXSIEVE, "bundle", ".", "--goal", goal]
        timed(
            "repeat, new process" if number else "first, new process",
            lambda command=command: subprocess.run(
                command, cwd=root, check=True, capture_output=True
            ),
        )
    server = InProcess(root)
    bundle(server, goals[0])
    timed("repeat, running sidecar", lambda: bundle(server, goals[1]))


def timed(label, run):
    def cpu():
        both = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        return sum(sum(resource.getrusage(who)[:2]) for who in both)

    wall, used = time.perf_counter(), cpu()
    run()
    print(f"  {label}: {time.perf_counter() - wall:.2f} s, {cpu() - used:.2f} s of CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"HOME": folder, "CTXSIEVE_HOME": f"{folder}/state", "CTXSIEVE_OFFLINE": "1"}
        for name, measure in (("lines", measure_lines), ("speed", measure_speed)):
            if name in (sys.argv[1:] or [name]):
                measure(Path(folder))
