from ctxsieve.actions import Action, Verb
from ctxsieve.compaction.shorten import shorten
from tests.compaction.support import RECALL, check, sent, source

CART, TAX = "services/checkout/cart-rules.py", "services/checkout/tax.py"
ROW = "-rw-r--r--  1 dev staff  {size} Jan  5 10:00 {name}"


def test_hits_and_their_context_stand_under_their_file():
    text = (
        f"{CART}-8-def total(items):\n{CART}:9:    rate = 7\n{CART}-10-    return 1\n--\n"
        f"{CART}:31:\trate += 1\n--\n{TAX}:2:rate = 0\n{TAX}:3:print(rate)\n{TAX}:4:del rate\n"
        "grep: secrets: Permission denied"
    )
    assert sent(text, "grep -rn -C1 rate .", handle=None).split("\n") == [
        f"{CART}:",
        "8→def total(items):",
        "9:    rate = 7",
        "10→    return 1",
        "31:\trate += 1",
        f"{TAX}:",
        "2:rate = 0",
        "3:print(rate)",
        "4:del rate",
        "grep: secrets: Permission denied",
    ]


def test_hits_that_a_tool_already_grouped():
    hits = "".join(f"  Line {n}: \trate = {n}\n\n" for n in range(1, 20))
    result = shorten(f"Found 19 matches\n/{CART}:\n{hits}", Action(Verb.SEARCH), handle=None)
    assert result.text.strip().split("\n")[1:] == [
        f"/{CART}:",
        *(f"{n}:\trate = {n}" for n in range(1, 20)),
    ]


def test_a_flood_names_every_file_and_keeps_definitions_and_rare_names():
    hits = [f"src/part{f}.py:{n}:{line}" for f in range(120) for n, line in enumerate(source(30))]
    hits.insert(2000, "src/part66.py:20:def compute(n, retries):")
    hits.insert(3000, "src/part99.py:29:    old_compute()")
    keeps = ["def compute(n, retries):", "old_compute()", *(f"part{f}.py" for f in range(120))]
    short = check("\n".join(hits), "rg -n 'compute|old_compute'", keeps=keeps)
    assert len(short) < 10_000 and RECALL in short


def test_paths_share_their_folder():
    paths = [f"services/checkout/rules/{name}.py" for name in "abcdefghijkl"]
    text = "\n".join([*paths, "docs/read me.md"])
    joined = ",".join(f"{name}.py" for name in "abcdefghijkl")
    assert sent(text, "find .") == f"services/checkout/rules/{{{joined}}}\ndocs/read me.md"


def test_a_huge_tree_keeps_its_top_and_what_the_goal_names():
    deep = "".join(f"./vendor/lib{n}/src:\nindex{n}.js\nutil.js\n\n" for n in range(900))
    text = f".:\nREADME.md\nvendor\n\n{deep}./web:\napp.js\n"
    short = check(text, "ls -R", goal="fix index456.js", keeps=["README", "app.js", "index456.js"])
    assert len(short) < 9000


def test_a_short_ls_is_unchanged_and_a_long_one_keeps_names_and_sizes():
    rows = [ROW.format(size=n * 100, name=f"note {n}.txt") for n in range(40)]
    assert sent("\n".join(rows[:10]), "ls -la") == "\n".join(rows[:10])
    text = "\n".join([*rows, "-rwxr-xr-x  1 dev staff  9 Jan  5 10:00 run.sh"])
    assert "note 39.txt 3900\nrun.sh 9 -rwxr-xr-x" in sent(text, "ls -la")
    assert sent(text, "ls -lat") == text


def test_a_flood_keeps_a_hit_for_each_alternative():
    hits = [f"src/part{f}.py:{n}:{line}" for f in range(120) for n, line in enumerate(source(30))]
    hits.insert(2998, "src/part99.py:28:    # Legacy mode is gone")
    check("\n".join(hits), "rg -in 'compute|legacy|retries'", keeps=["# Legacy mode is gone"])
