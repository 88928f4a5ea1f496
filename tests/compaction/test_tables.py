import csv
import io
import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxsieve.actions import Action, Verb
from ctxsieve.compaction.shorten import shorten
from ctxsieve.text.size import tokens_by_length
from tests.compaction.support import HANDLE, Conversation, captured, check, numbered, sent

COLUMNS = ["id", "customer", "country", "status", "amount", "placed"]
REFUNDED = [40, 333, 334, 900, 1201, 1650, 1988]


def orders(count=2000, refunded=REFUNDED):
    rng = random.Random(1)
    return [
        [
            f"A{n:05}",
            "".join(rng.choices("ghjklmnpq", k=9)),
            rng.choice(["DE", "FR", "US", "JP"]),
            "refunded" if n in refunded else rng.choice(["paid", "shipped", "on hold"]),
            f"{rng.randrange(100, 50_000) / 100:.2f}",
            f"2026-{n * 12 // count + 1:02}-{rng.randint(1, 28):02}",
        ]
        for n in range(count)
    ]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([COLUMNS, *rows])
    return text.getvalue()


def padded(rows, between, left="", right=""):
    return [left + between.join(cell.ljust(10) for cell in row) + right for row in rows]


def ruled(rows, rule, *frame):
    head, *body = padded([COLUMNS, *rows], *frame)
    return "\n".join([head, rule, *body, f"({len(rows)} rows)"])


def records(rows):
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


FORMATS = {
    "csv": delimited,
    "excel": lambda rows: "\ufeff" + delimited(rows, delimiter=";", lineterminator="\r\n"),
    "quoted": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL),
    "tsv": lambda rows: delimited(rows, delimiter="\t"),
    "sqlite": lambda rows: "\n".join(map("|".join, rows)),
    "psql": lambda rows: ruled(rows, "-----------+" * 5 + "---", " | ", " "),
    "markdown": lambda rows: ruled(rows, "|---" * 6 + "|", " | ", "| ", " |"),
    "box": lambda rows: ruled(rows, "├" + "──────┼" * 5 + "──┤", " │ ", "│ ", " │"),
    "aligned": lambda rows: "\n".join(padded([[c.upper() for c in COLUMNS], *rows], "  ")),
    "json": lambda rows: json.dumps({"orders": records(rows)}, indent=2),
    "json map": lambda rows: json.dumps({row.pop("id"): row for row in records(rows)}),
    "json lines": lambda rows: "\n".join(map(json.dumps, records(rows))),
}


def ids(text):
    return {int(number) for number in re.findall(r"\bA(\d{5})\b", text)}


@pytest.mark.parametrize("format", FORMATS)
def test_every_row_that_the_goal_asks_for_stays_and_the_rest_is_described(format):
    text = FORMATS[format](orders())
    short = sent(text, goal="Which orders were refunded?")
    assert ids(short) >= set(REFUNDED) and len(short) < len(text) / 8
    assert "refunded: 7 of 7 shown" in short and " of 2000 " in short
    assert "refunded ×7" in short and "2026-01-01 to 2026-12-28" in short


@pytest.mark.parametrize("format", ["csv", "psql", "json", "json lines"])
@pytest.mark.parametrize(
    ("goal", "wanted"),
    [
        ("any refunds?", lambda row: row[3] == "refunded"),
        ("orders with an amount over 495", lambda row: float(row[4]) > 495),
        ("amounts below $3", lambda row: float(row[4]) < 3),
        ("placed after 2026-12-25", lambda row: row[5] > "2026-12-25"),
        ("placed before 2026-02", lambda row: row[5] < "2026-02"),
        (
            "What is on hold in JP from March?",
            lambda r: r[2:4] == ["JP", "on hold"] and "-03-" in r[5],
        ),
    ],
)
def test_other_ways_to_ask(format, goal, wanted):
    rows = orders()
    expected = {n for n, row in enumerate(rows) if wanted(row)}
    assert expected and ids(sent(FORMATS[format](rows), goal=goal)) >= expected


@pytest.mark.parametrize("format", ["csv", "json"])
def test_the_largest_rows_stay_and_a_total_is_over_all_rows(format):
    rows = orders()
    short = sent(FORMATS[format](rows), goal="the top 15 by amount, and the total")
    assert ids(short) >= set(sorted(range(2000), key=lambda n: -float(rows[n][4]))[:15])
    assert f"sum {sum(float(row[4]) for row in rows):.12g}" in short


@settings(max_examples=15, deadline=None)
@given(
    st.sampled_from(sorted(FORMATS)),
    st.integers(1, 500),
    st.sampled_from([None, 150, 400, 2000]),
)
def test_the_count_is_true_whatever_is_cut(format, count, budget):
    refunded = set(random.Random(count).sample(range(700), count))
    short = sent(FORMATS[format](orders(700, refunded)), goal="refunded ones", budget=budget)
    shown = len(ids(short) & refunded)
    assert shown == count or f"refunded: {shown} of {count} shown" in short
    assert tokens_by_length(short) <= (budget or 9000)


def test_a_table_of_many_thousand_rows_is_counted_whole():
    short = sent(delimited(orders(9000, {4500, 7000})), goal="refunded")
    assert {4500, 7000} <= ids(short) and "of 9000 shown; refunded: 2 of 2 shown" in short


def test_a_large_file_is_read_as_a_table_and_a_smaller_one_stays_exact():
    text = delimited(orders(2500))
    read = Action(Verb.READ, reads=("orders.csv",))
    short = shorten(numbered(text.splitlines()), read, handle=HANDLE, goal="refunded").text
    assert ids(short) >= set(REFUNDED) and "335→A00333," in short and len(short) < 4000
    assert ids(sent(text, "cat orders.csv", goal="refunded")) == ids(short)
    assert sent(text[:50_000], "cat orders.csv", goal="refunded") == text[:50_000]


def test_a_field_of_several_lines_stays_with_its_row():
    rows = orders()
    rows[900][1] = 'asked twice,\n"politely"'
    short = check(delimited(rows), goal="refunded", keeps=['A00900,"asked twice,\n""politely"""'])
    assert "of 2000 shown; refunded: 7 of 7" in short


def test_a_goal_in_another_script():
    rows = [[*row[:3], row[3].replace("refunded", "已退款"), *row[4:]] for row in orders()]
    assert "已退款: 7 of 7 shown" in sent(delimited(rows), goal="哪些订单已退款？")


@pytest.mark.parametrize("format", ["csv", "psql", "aligned"])
def test_a_table_that_would_be_recalled_stays_whole(format):
    assert ids(sent(FORMATS[format](orders(135)), goal="refunded")) == set(range(135))


def test_a_coverage_table_stays_whole_or_keeps_its_worst_modules():
    def report(count):
        rows = [
            f"shop/module_{n:<20} {50 + n:5} {n % 9:6} {99 - n * 37 % 90:5}%" for n in range(count)
        ]
        head = f"{'Name':<32} Stmts   Miss  Cover"
        return "\n".join([head, "-" * 52, *rows, "-" * 52, "TOTAL  9  9  71%", "9 passed in 1.00s"])

    assert sent(report(120), "pytest --cov").count("shop/module_") == 120
    worst = [line for line in report(900).split("\n") if line.endswith((" 10%", " 11%"))]
    assert len(check(report(900), "pytest --cov", keeps=[*worst, "TOTAL", "9 passed"])) < 4000


@pytest.mark.parametrize("copies", [1, 10])
@pytest.mark.parametrize(
    ("name", "trouble"),
    [("kubectl-pods", "CrashLoopBackOff"), ("docker-ps", r"Exited \(137|unhealthy|Restarting")],
)
def test_every_row_that_reports_a_failure_stays(name, trouble, copies):
    head, *rows = captured(name).splitlines()
    text = "\n".join([head, *(f"{copy}{row[1:]}" for copy in range(copies) for row in rows)])
    short = check(text, keeps=[row for row in text.split("\n") if re.search(trouble, row)])
    assert (short == text) == (copies == 1)


def test_a_version_range_matches_only_versions():
    services = [{"name": f"svc{n}", "version": f"2.1.{n}", "load": n % 30 / 10} for n in range(800)]
    for n, version in {9: "1.4.2", 300: "v1.10.0", 555: "1.0.0", 790: "1.9.9"}.items():
        services[n]["version"] = version
    services[400]["version"] = "11.1.0"
    keeps = ['"svc9"', '"svc300"', '"svc555"', '"svc790"']
    short = check(json.dumps(services), goal="which services are on 1.x?", keeps=keeps)
    assert "1.x: 4 of 4 shown" in short


def test_a_flag_or_a_gap_in_a_column_that_the_goal_names():
    flags = [{"key": f"flag{n}", "deprecated": n % 20 == 7, "owner": "web"} for n in range(900)]
    flags[650]["owner"] = None
    check(json.dumps(flags), goal="deprecated?", keeps=[f'"flag{n}"' for n in range(7, 900, 20)])
    assert "owner empty, 0 or false: 1 of 1" in sent(json.dumps(flags), goal="which lack an owner")


def test_deep_items_keep_their_name_and_the_value_that_matters():
    def pod(n):
        state = {"waiting": {"reason": "CrashLoopBackOff"}} if n % 6 == 4 else {"running": {}}
        spec = {"containers": [{"env": [{"name": f"V{k}", "value": "x" * 60} for k in range(40)]}]}
        status = {"containerStatuses": [{"state": state}]}
        return {"metadata": {"name": f"web-{n}"}, "spec": spec, "status": status}

    text = json.dumps({"items": [pod(n) for n in range(90)]})
    short = check(text, "kubectl get pods -o json", keeps=[f'"web-{n}"' for n in range(4, 90, 6)])
    assert json.dumps(json.loads(short.split("\n")[0])).count("CrashLoopBackOff") == 15


def test_rows_that_a_pointer_replaces_count_as_shown():
    talk, text = Conversation(), delimited(orders(refunded=range(100, 130)))
    talk.shell("./export", text, goal="refunded")
    again = talk.shell("./export", text, goal="refunded")
    assert "as in the last output" in again and "refunded: 30 of 30 shown" in again


def test_an_unknown_tool_s_table_is_cut_but_not_a_table_in_its_report():
    table = FORMATS["markdown"](orders(400))
    assert "of 400 shown" in shorten(table, Action(), handle=HANDLE).text
    prose = "\n".join(f"The {'very ' * n}long story goes on." for n in range(120))
    assert shorten(f"{prose}\n\n{table}", Action(), handle=HANDLE) is None


@pytest.mark.parametrize(
    ("goal", "said"),
    [
        ("What was placed before 2026?", "placed < 2026: 3 of 3 shown"),
        ("Which are not from 2026?", "not 2026: 3 of 3 shown"),
        ("any amount over 900?", "amount > 900: 1 of 1 shown"),
        ("any amount of at least 900?", "amount >= 900: 3 of 3 shown"),
        ("Is a customer in there twice?", "repeated customer: 3 of 3 shown"),
    ],
)
def test_a_count_is_of_just_what_was_asked(goal, said):
    rows = orders()
    for n, amount in (500, "900"), (700, "900.00"), (900, "901"):
        rows[n][1], rows[n][4], rows[n][5] = "same", amount, "2025-12-30"
    short = sent(delimited(rows), goal=goal)
    assert said in short and 900 in ids(short) and len(short) < 3000


def test_a_total_is_given_for_each_value_of_a_column_that_the_goal_names():
    rows = orders()
    short = sent(delimited(rows), goal="Which country has the highest total amount?")
    for country in "DE", "FR", "US", "JP":
        assert f"{country} {sum(float(r[4]) for r in rows if r[2] == country):.12g}" in short


@pytest.mark.parametrize(
    ("column", "usual", "slow"), [("took", "{}ms", "2.5s"), ("took_ms", "{}", "2500")]
)
def test_a_comparison_converts_units(column, usual, slow):
    rows = [f"A{n:05},{slow if n in REFUNDED else usual.format(n % 900)}" for n in range(2000)]
    short = sent("\n".join([f"id,{column}", *rows]), goal="Which took more than 2 seconds?")
    assert ids(short) >= set(REFUNDED) and "> 2 seconds: 7 of 7 shown" in short


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("HTTP/1.1 200 OK\ncontent-type: application/json\n\n", ""),
        ('[info] fetching\n{"page": 1}\n', "\nError: the next page timed out\n"),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_among_other_lines_is_a_table_too(before, after, indent):
    text = before + json.dumps(records(orders()), indent=indent) + after
    short = check(text, goal="refunded", keeps=[before, after])
    assert ids(short) >= set(REFUNDED) and "refunded: 7 of 7 shown" in short and len(short) < 6000


def test_a_stream_of_indented_objects_is_a_table_too():
    text = "\n".join(json.dumps(record, indent=2) for record in records(orders()))
    short = sent(text, goal="refunded")
    assert ids(short) >= set(REFUNDED) and "of 2000 shown; refunded: 7 of 7 shown" in short


def test_a_match_in_yaml_keeps_the_name_of_its_item():
    item = "- kind: Order\n  metadata:\n    name: {0}\n    owner: {1}\n  state:\n    phase: {3}\n"
    text = "items:\n" + "".join(item.format(*row) for row in orders(1000))
    assert ids(sent(text, goal="Which were refunded?")) >= set(REFUNDED[:4])


def test_a_state_in_snake_case_can_be_a_failure():
    rows = [[*row[:3], row[3].replace("refunded", "timed_out"), *row[4:]] for row in orders()]
    assert "errors: 7 of 7 shown" in sent(delimited(rows))


def test_two_columns_can_be_compared():
    rows = [f"A{n:05},{50 + n % 300},{400 if n in REFUNDED else n % 40}" for n in range(2000)]
    short = sent("\n".join(["id,stock,floor", *rows]), goal="Where is stock below its floor?")
    assert ids(short) >= set(REFUNDED) and "stock < floor: 7 of 7 shown" in short


def test_the_latest_row_stays_wherever_it_stands():
    rows = orders()
    rows[900][5] = "2026-12-29"
    assert 900 in ids(sent(delimited(rows), goal="Which order is the most recent?"))
