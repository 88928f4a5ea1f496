import json
import sqlite3
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.errors import InputError
from ctxsieve.memory.shapes import SAMPLE_BYTES, sqlite_shape, text_shape

ORDERS = 'id,customer,total,placed\n1,"Acme, Inc",9.50,2024-01-31\n2,Initech,,2024-02-01\n'
COLUMNS = "id: integer, customer: text, total: number or empty, placed: date"


def shape(text, suffix=".csv", encoding="utf-8"):
    return text_shape(text.encode(encoding)[:SAMPLE_BYTES], suffix)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_table_however_it_was_saved(encoding, line_end):
    saved = ORDERS.replace("\n", line_end)
    assert shape(saved, encoding=encoding) == f"CSV, comma-separated\n{COLUMNS}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Orders\n\n{ORDERS}", f"CSV, comma-separated, header on line 3\n{COLUMNS}"),
        (
            f"Orders,,,\nAs of,today,,\n{ORDERS}",
            f"CSV, comma-separated, header on line 3\n{COLUMNS}",
        ),
        (f"{ORDERS},,,\nTotal,,9.50,\nSource: the shop\n", f"CSV, comma-separated\n{COLUMNS}"),
        (
            "sep=;\nname;price\nbolt;1,50\nnut;12,25\n",
            "CSV, semicolon-separated, header on line 2\nname: text, price: number (decimal comma)",
        ),
        ("zip\tok\n01234\ttrue\n", "CSV, tab-separated\nzip: text, ok: boolean"),
        ("7,bolt\n8,nut\n", "CSV, comma-separated, no header\ncolumn 1: integer, column 2: text"),
        (
            "part,2023,2024\nbolt,1,2\n",
            "CSV, comma-separated\npart: text, 2023: integer, 2024: integer",
        ),
        ("id,mass\n,kg\n1,2.5\n", "CSV, comma-separated\nid: integer, mass: number"),
        ("name\nbolt\nnut\n", "CSV\nname: text"),
        ("\n", "empty file"),
    ],
)
def test_tables(text, expected):
    assert shape(text) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (
            [{"id": 1, "tags": ["a"], "at": None}, {"id": 2.5, "at": "noon"}],
            "[{id: number, tags?: [string], at: string | null}]",
        ),
        ({"a@example.com": 3, "b@example.com": 4}, "{<key>: integer}"),
        ({"bolt": {"n": 1}, "nut": {"n": 2}, "nail": {"n": 3}}, "{<key>: {n: integer}}"),
    ],
)
def test_json(value, expected):
    assert shape(json.dumps(value, indent=1), ".json") == f"JSON {expected}"


def test_json_lines():
    assert (
        shape('{"a":1}\r\n\r\n{"b":true}', ".jsonl")
        == "JSON Lines, each {a?: integer, b?: boolean}"
    )


def test_huge_files_are_judged_by_their_start():
    row = {"id": 1, "text": "x" * 997, "ok": True}
    fields = "{id: integer, text: string, ok: boolean}"
    assert shape(json.dumps({"rows": [row] * 2000}), ".json") == f"JSON {{rows: [{fields}]}}"
    assert shape(f"{json.dumps(row)}\n" * 2000, ".jsonl") == f"JSON Lines, each {fields}"
    assert shape("text,id\n" + f"{'x' * 997},1\n" * 2000).endswith("text: text, id: integer")


@pytest.mark.parametrize(
    ("text", "suffix", "cause"),
    [
        ('{\n"a": oops}', ".json", "line 2 is not valid JSON"),
        ('{"a": 1}\n{"a": 2}\n{oops}\n', ".jsonl", "line 3 is not valid JSON"),
        ("import sys, re\n", ".py", "not a CSV, JSON or SQLite file"),
        ("PK\3\4\0\0sheet", ".csv", "not a CSV, JSON or SQLite file"),
    ],
)
def test_other_files_are_refused_with_the_cause(text, suffix, cause):
    with pytest.raises(InputError, match=cause) as raised:
        shape(text, suffix)
    assert "oops" not in str(raised.value)


def test_sqlite():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(
            """
            CREATE TABLE users(id INTEGER PRIMARY KEY AUTOINCREMENT, pin TEXT NOT NULL DEFAULT 'x');
            CREATE TABLE "it's"(owner REFERENCES users);
            CREATE VIEW broken AS SELECT * FROM gone;
            """
        )
        assert sqlite_shape(database).split("\n") == [
            "SQLite",
            "view broken(columns unknown)",
            "table it's(owner REFERENCES users)",
            "table users(id INTEGER PRIMARY KEY, pin TEXT NOT NULL)",
        ]


@given(st.text('ab1,;"\t\r\n {}[]:') | st.text(), st.sampled_from([".csv", ".json", ".txt"]))
def test_any_text_gives_a_shape_or_a_clear_error(text, suffix):
    with suppress(InputError):
        assert shape(text, suffix).startswith(("CSV", "JSON", "empty"))
