import json
from pathlib import Path

from tests.compaction.support import RECALL, check, run, sent, source


def test_json_loses_its_white_space_and_nothing_else():
    text = "[\n" + ",\n".join(
        ['    {\n        "version": 1.10,\n        "a b": "c  \\" d"\n    }'] * 9
    )
    compact = ",".join(['{"version":1.10,"a b":"c  \\" d"}'] * 9)
    assert sent(text + "\n]", "curl api", handle=None) == f"[{compact}]"


def test_large_json_keeps_its_shape_its_errors_and_the_goal():
    jobs = [{"id": f"job{n}", "status": "ok", "error": None, "log": "x" * 200} for n in range(900)]
    jobs[500]["status"] = "failed"
    text = json.dumps({"total": 900, "jobs": jobs}, indent=2)
    document, summary, closing = sent(text, "curl api", goal="look at job777").split("\n")
    short = json.loads(document)
    *shown, rest = short["jobs"]
    assert {"job0", "job500", "job777"} <= {job["id"] for job in shown}
    counts = "job777: 1 of 1 shown; errors: 1 of 1 shown"
    assert (short["total"], rest) == (900, f"[ctxsieve: {len(shown)} of 900 items shown; {counts}]")
    assert "in all 900 jobs: id: 900 values; status: ok ×899, failed ×1" in summary
    assert RECALL in closing and len(document) <= 8000


def test_a_large_table_keeps_its_header_its_ends_and_the_goal():
    text = "id,sku,price\n" + "\n".join(f"{n},SKU{n},{n * 3}.50" for n in range(5000))
    keeps = ["id,sku,price\n0,SKU0,0.50", "3210,SKU3210,9630.50", "4999,SKU4999"]
    assert len(check(text, "sqlite3 shop.db", goal="price of SKU3210", keeps=keeps)) < 1000


def test_a_diff_keeps_its_changes_but_not_a_lock_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("git", "init")
    Path("cart.py").write_text("\r\n".join(source(60)), newline="")
    Path("package-lock.json").write_text("\n".join(source(300, "dependency")), newline="")
    run("git", "add", ".")
    text, _ = run("git", "diff", "--cached")
    keeps = ["\r\n".join(f"+{line}" for line in source(60)), "b/package-lock.json"]
    check(text, "git diff --cached", keeps=keeps, drops=["dependency_9 "])
    assert sent(text, "git diff --cached cart.py package-lock.json") == text


def test_a_huge_diff_is_shared_among_its_files():
    def change(name, count):
        return f"diff --git a/{name} b/{name}\n+" + "\n+".join(source(count, name)) + "\n"

    text = change("big", 3000) + change("small", 40) + change("large", 2000)
    short = check(text, "git diff", keeps=[change("small", 40), "big_100 ", "large_100 "])
    assert len(short) < 25_000
