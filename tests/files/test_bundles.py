import json
import os
import random
import re
import string
import subprocess

import pytest

from ctxsieve.errors import InputError
from ctxsieve.files import index
from ctxsieve.text.tokens import most_tokens
from tests.fakes import fake_secret
from tests.inprocess import InProcess
from tests.support import on_disk, run_cli

GOAL = "Cap the invoice discount at half"
DISCOUNT = '''@audited
def invoice_discount(invoice):
    """The discount of an invoice."""
    rate = invoice.customer.rate

    return invoice.total * rate
'''
BLOCK = re.compile(r'<file path="([^"]+)" lines="([\d,-]+)" of="(\d+)">\n(.*?)\n</file>', re.S)


def module(topic, functions):
    return "".join(
        f"def {topic}_step_{n}(state):\n    state.{topic} += {n}\n    return state\n\n\n"
        for n in range(functions)
    )


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def bundle(server, goal=GOAL, messages=None, **params):
    """The text that was added, and the report."""
    messages = messages or [{"role": "user", "content": goal}]
    params = {"files": ["."], "purpose": "subtask", "recall": False, "session": "s"} | params
    result = server.call(
        "ctxsieve/context/bundle", format="openai-chat", request={"messages": messages}, **params
    )
    added = [m["content"] for m in result["request"]["messages"] if m not in messages]
    return "\n".join(added), result["report"]


@pytest.fixture
def shop(workspace):
    files = {f"src/part{n}.py": module(f"topic{n}", 30) for n in range(30)}
    files["src/billing.py"] = module("tax", 200) + DISCOUNT + "\n\n" + module("refund", 200)
    files["site/style.css"] = "body { margin: 0 }\n" * 50
    write(workspace, files)
    return InProcess(workspace)


@pytest.mark.parametrize("budget", [40, 150, 600, 2000, 9000])
@pytest.mark.parametrize("recall", [False, True])
def test_a_bundle_fits_its_budget_and_accounts_for_every_file(shop, workspace, budget, recall):
    chosen = [str(path) for path in sorted(workspace.rglob("*.*")) if path.is_file()]
    for files in (["."], chosen):
        text, report = bundle(shop, budget=budget, recall=recall, files=files)
        assert report["budget"]["met"] and most_tokens(GOAL + text) <= budget
        shown = report["files"]
        assert sum(len(shown[how]) for how in ("whole", "excerpted", "outlined")) == (
            32 - shown["others"]
        )
        assert recall or "recall" not in text
        assert budget < 600 or (DISCOUNT in text and "Files not shown: " in text)
        assert "margin" not in text


@pytest.mark.parametrize("alphabet", [string.hexdigits, string.printable, "жщюяè漢字🙂 \n"])
def test_dense_text_fits_too(workspace, alphabet):
    rng = random.Random(1)
    rows = ("discount " + "".join(rng.choices(alphabet, k=12)) for _ in range(3000))
    write(workspace, {"data.txt": "\n".join(rows)})
    text, report = bundle(InProcess(workspace), budget=1500, files=["data.txt"])
    assert 1000 < max(most_tokens(text), report["tokens"]["after"]) <= 1500


def test_the_counter_has_the_last_word(shop, monkeypatch):
    monkeypatch.setattr(type(shop.service.counter), "count", lambda self, text, *_: len(text))
    text, report = bundle(shop, budget=3000)
    assert report["budget"]["met"] and DISCOUNT in text and len(text) <= 3000


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_lines_are_numbered_as_saved_though_a_secret_spans_several(workspace, encoding, newline):
    rng, label = random.Random(2), "PRIVATE KEY-----"
    body = ["".join(rng.choices(string.ascii_letters + string.digits, k=64)) for _ in range(9)]
    key = "\n".join([f'KEY = """-----BEGIN {label}', *body, f'-----END {label}"""\n'])
    source = key + module("tax", 200) + DISCOUNT + module("refund", 200)
    write(workspace, {"billing.py": source.replace("\n", newline).encode(encoding)})
    text, _ = bundle(InProcess(workspace), budget=300)
    ((_, ranges, total, shown),) = BLOCK.findall(text.replace("\r", ""))
    lines = source.splitlines()
    assert int(total) == len(lines) and body[3] not in text
    start, end = map(int, ranges.split(",")[-1].split("-"))
    assert DISCOUNT.strip() in shown and shown.endswith("\n".join(lines[start - 1 : end]))


def test_a_dense_function_that_cannot_fit_is_shown_in_part(workspace):
    source = "import os\n\n\ndef total():\n" + "    n = 1000 + 1000\n" * 25
    write(workspace, {"app.py": source, "plan.md": "# Plan\n", "a.txt": "alpha\n"})
    text, report = bundle(InProcess(workspace), "Simplify total", budget=300)
    assert "def total():\n    n = " in text and report["files"]["excerpted"] == ["app.py"]


def test_a_question_gets_the_section_that_answers_it(workspace):
    filler = "".join(f"## Part {n}\n\nThe agent sends a request, at a cost.\n\n" for n in range(60))
    answer = "## Limits\n\nTo set a cost limit, write `dollars = 5`.\n\nIt holds for a day.\n"
    docs = {f"docs/page{n}.md": f"# Page {n}\n\n{filler}" for n in range(66)}
    write(workspace, docs | {"docs/z.md": f"# Settings\n\n{filler}{answer}\n{filler}"})
    files = [*docs, "docs/z.md"]
    text, _ = bundle(InProcess(workspace), "How do I set a cost limit?", budget=2000, files=files)
    assert answer in text and "# Settings\n" in text and "<outline path=" in text


def test_a_table_keeps_its_header_and_a_long_line_its_match(workspace):
    rows = [f"{n},paid" for n in range(4000)]
    rows[3000] = "3000,refunded"
    items = [{"id": n, "state": "refunded" if n == 700 else "paid"} for n in range(2000)]
    write(workspace, {"a.csv": "\n".join(["order,state", *rows]), "b.json": json.dumps(items)})
    text, _ = bundle(InProcess(workspace), "refunded", budget=1800, files=["a.csv", "b.json"])
    assert "order,state\n" in text and "3000,refunded" in text
    assert re.search(r'characters \.\.\.\].*"id": 700, "state": "refunded"', text)


def test_a_log_shows_its_failure_whatever_the_words_of_the_goal(workspace):
    rows = [f"INFO loaded row {n}" for n in range(3000)]
    rows[1700] = "OSError: No space left on device"
    write(workspace, {"run.log": "\n".join(rows)})
    text, _ = bundle(InProcess(workspace), "Why did loading stop?", budget=500, files=["run.log"])
    assert rows[1700] in text


@pytest.mark.parametrize("with_git", [True, False])
def test_a_folder_leaves_out_ignored_generated_private_and_linked_files(
    workspace, tmp_path, with_git
):
    left_out = {
        "build/out.py": "",
        "src/trace.log": "",
        "src/local/own.py": "",
        "node_modules/a/index.js": "",
        "package-lock.json": "",
        "app.min.js": "",
        "api.go": "// Code generated by protoc. DO NOT EDIT.\n",
        "bundle.js": "var a=1;" * 900,
        "notes/plan.md": "",
        ".env": "",
        "logo.png": "\0\0\0\1",
    }
    if with_git:
        subprocess.run(["git", "init", "-q", workspace], check=True)
        left_out["client.py"] = ""
    rules = {".gitignore": "build/\n*.log\n!keep.log\n", "src/.gitignore": "/local\n"}
    rules |= {".ctxsieveignore": "notes/\n", ".gitattributes": "client.py linguist-generated\n"}
    kept = {"src/app.py": DISCOUNT, "src/keep.log": "kept\n", "src/größe b.py": "size = 1\n"}
    write(workspace, {n: f"{t}unwanted {n} discount" for n, t in left_out.items()} | rules | kept)
    write(tmp_path, {"outside/a.py": "unwanted discount"})
    (workspace / "src/link.py").symlink_to(tmp_path / "outside/a.py")
    (workspace / "src/linked").symlink_to(tmp_path / "outside")
    server = InProcess(workspace)

    text, report = bundle(server)
    assert sorted(report["files"]["whole"]) == sorted(rules | kept)
    assert "unwanted" not in text and "plan.md" not in text
    assert set(bundle(server, files=["src"])[1]["files"]["whole"]) == {*kept, "src/.gitignore"}
    assert bundle(server, files=["notes", "build"])[0] == ""
    assert "unwanted" in bundle(server, files=["build/out.py"])[0]
    assert "keeps notes/plan.md private" in bundle(server, files=["notes/plan.md"])[0]
    for name in ("src/linked", "src/link.py", "..", "missing"):
        with pytest.raises(InputError, match=r"files\[0\] is not a file in the workspace"):
            bundle(server, files=[name])


def test_a_nested_repository_is_listed_by_its_own_rules(workspace):
    write(workspace, {"a.py": "a = 1", "lib/b.py": "b = 1", "lib/c.py": "c = 1"})
    for folder in (workspace, workspace / "lib"):
        subprocess.run(["git", "init", "-q", folder], check=True)
    write(workspace, {"lib/.git/info/exclude": "c.py"})
    assert bundle(InProcess(workspace))[1]["files"]["whole"] == ["a.py", "lib/b.py"]


def test_the_index_spares_reading_follows_edits_and_holds_no_text(workspace, home, monkeypatch):
    secret = fake_secret()
    write(workspace, {f"p{n % 7}/m{n}.py": module(f"topic{n}", 9) for n in range(150)})
    write(workspace, {"p1/billing.py": f"KEY = '{secret}'\n{DISCOUNT}", "z/z/z.py": "aardvark = 1"})
    for path in workspace.rglob("*.py"):
        os.utime(path, (1e9, 1e9))  # a stamp from this very moment would not be trusted
    InProcess(workspace).service.guard.settle()
    first, _ = bundle(InProcess(workspace), budget=500)
    assert DISCOUNT in first and secret not in first
    assert secret.encode() not in on_disk(home) and b"aardvark" not in on_disk(home)

    read = []
    monkeypatch.setattr(index, "read_text", lambda path, _: read.append(path) or "quokka")
    assert bundle(InProcess(workspace), budget=500)[0] == first and not read
    write(workspace, {"p3/m3.py": "quokka = 1\n"})
    assert "quokka = 1" in bundle(InProcess(workspace), "quokka", budget=500)[0]
    assert read == [str(workspace / "p3/m3.py")]


def test_a_secret_that_one_file_gives_away_is_masked_in_an_earlier_one(workspace):
    value = "".join(random.Random(3).choices(string.ascii_letters + string.digits, k=24))
    write(workspace, {"a.txt": f"discount {value}\n", "b.py": f'db_password = "{value}"\n'})
    assert value not in bundle(InProcess(workspace))[0]


def test_a_session_gets_its_files_once_and_can_recall_what_was_cut(shop, workspace):
    params = {"purpose": "main", "recall": True, "budget": 20_000, "history": "frozen"}
    messages = [{"role": "user", "content": GOAL}]
    first, report = bundle(shop, messages=messages, **params | {"budget": 2000})
    assert "src/billing.py" in report["files"]["excerpted"]
    assert bundle(shop, messages=messages, **params | {"budget": 2000})[0] == first
    rest, names = re.findall(
        r"(?:rest of the file|their list); source intact, recall (\w+)", first
    )[:: len(report["files"]["excerpted"])]
    assert "def tax_step_7(" in shop.call("ctxsieve/context/recall", handle=rest)["text"]
    assert "site/style.css" in shop.call("ctxsieve/context/recall", handle=names)["text"]

    call = {"id": "c", "type": "function", "function": {"name": "bash", "arguments": "{}"}}
    messages += [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
    ]
    assert bundle(shop, messages=messages, **params)[0] == first
    write(workspace, {"src/billing.py": DISCOUNT.replace("* rate", "* min(rate, 0.5)")})
    text, report = bundle(shop, messages=messages, **params)
    assert text.startswith(first) and report["files"]["whole"] == ["src/billing.py"]


def test_the_command_takes_the_workspace_a_folder_or_files(shop, workspace):
    done = run_cli("bundle", "--goal", GOAL, "--budget", 900, cwd=workspace / "site")
    assert done.stdout.startswith(f'{GOAL}\n\n<file path="src/billing.py" lines=')
    assert DISCOUNT in done.stdout and "recall" not in done.stdout
    assert "in passages" in done.stderr and done.returncode == 0
    done = run_cli(
        "bundle", "--files", "style.css", "--goal", GOAL, "--json", cwd=workspace / "site"
    )
    assert json.loads(done.stdout)["report"]["files"]["whole"] == ["site/style.css"]
    done = run_cli("bundle", "src")
    assert done.returncode == 2 and "needs --goal" in done.stderr
