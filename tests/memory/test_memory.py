import json
import sqlite3
from contextlib import closing

import pytest
from pydantic import ValidationError

from ctxsieve.errors import InputError
from ctxsieve_protocol import ErrorCode
from tests import fakes
from tests.inprocess import InProcess
from tests.session.test_session import bundle
from tests.support import RpcError, on_disk, sidecar


@pytest.fixture
def server(workspace):
    return InProcess(workspace)


def put(server, name, kind="task", **fields):
    return server.call("ctxsieve/memory/put", name=name, kind=kind, **fields)


def entries(server, **params):
    return server.call("ctxsieve/memory/list", **params)["entries"]


def test_entries_outlive_the_server_and_stay_in_their_workspace(workspace, tmp_path_factory, home):
    with sidecar(workspace) as server:
        put(server, "deploy", text="by quokka")
        put(server, "deploy", "tool", text="by wombat")
    assert b"quokka" not in on_disk(home)
    assert entries(InProcess(tmp_path_factory.mktemp("elsewhere"))) == []
    with sidecar(workspace) as server:
        assert [(e["kind"], e["text"]) for e in entries(server)] == [("tool", "by wombat")]
        server.call("ctxsieve/memory/delete", name="deploy")
        assert b"wombat" not in on_disk(home)
        with pytest.raises(RpcError) as raised:
            server.call("ctxsieve/memory/delete", name="deploy")
        assert raised.value.code == ErrorCode.NOT_FOUND


def test_bad_entries_are_refused_with_the_cause(workspace, server):
    (workspace.parent / "outside.csv").write_text("a,b\n1,2\n")
    (workspace / "code.py").write_text("print()\n")
    (workspace / "broken.db").write_bytes(b"SQLite format 3\0" + b"x" * 200)
    for fields, cause in [
        ({"kind": "reasoning", "text": "hm"}, "kind"),
        ({"text": " "}, "needs text"),
        ({"name": "a\nb", "text": "x"}, "one line"),
        ({"file": "code.py"}, "only a schema"),
        ({"kind": "schema", "file": "gone.csv"}, "no such file"),
        ({"kind": "schema", "file": "."}, "no such file"),
        ({"kind": "schema", "file": "../outside.csv"}, "outside the workspace"),
        ({"kind": "schema", "file": "code.py"}, "not a CSV, JSON or SQLite"),
        ({"kind": "schema", "file": "broken.db"}, "SQLite cannot read it"),
    ]:
        with pytest.raises((InputError, ValidationError), match=cause):
            put(server, **{"name": "x"} | fields)
    assert entries(server) == []


def test_entries_are_redacted_on_the_way_in_and_out(workspace, server, home):
    token, plan = fakes.fake_secret(), "The launch of project quokka is set for the ninth of May"
    put(server, f"ci {token}", text=f"Log in with {token}\n{plan}")
    assert token.encode() not in on_disk(home)
    assert plan in entries(server)[0]["text"]
    (workspace / "plan.md").write_text(plan)
    server.call("ctxsieve/privacy/register", paths=["plan.md"])
    (entry,) = entries(server)
    assert "quokka" not in entry["text"]
    assert b"quokka" not in on_disk(home)
    server.call("ctxsieve/memory/delete", name=entry["name"])


def test_relevant_entries_open_a_new_session_and_then_stay_put(server):
    put(server, "importer", text="Invoices arrive as CSV.")
    put(server, "deploy", "tool", text="Ship with helm.")
    put(server, "dates", "constraint", text="Write ISO 8601.")
    assert [entry["name"] for entry in entries(server, query="an invoice")] == ["importer"]
    task = [{"role": "user", "content": "Why is this invoice rejected?"}]
    first = bundle(server, task)
    assert "arrive as CSV" in json.dumps(first)
    assert "ISO 8601" in json.dumps(first)
    assert "helm" not in json.dumps(first)
    put(server, "importer", text="Invoices arrive as XML.")
    assert bundle(server, [*task, {"role": "assistant", "content": "Hm."}])[:-1] == first
    assert "XML" in json.dumps(bundle(server, task, "next"))


def test_entries_beyond_the_opening_budget_are_named(server):
    for name in "abcde":
        put(server, f"rule-{name}", "constraint", text="Keep every line short. " * 300)
    opening = bundle(server, [{"role": "user", "content": "Go"}])[0]["content"]
    assert len(opening) < 16_000
    assert "rule-e" in opening.rpartition("Left out for length")[2]


def test_a_bound_schema_follows_its_file(workspace, server):
    table = workspace / "orders.csv"
    table.write_text("id,customer\n1,Quokka Ltd\n")
    as_an_agent_sees_it = server.call("ctxsieve/text/redact", text=str(table))["text"]
    entry = put(server, "orders", "schema", file=as_an_agent_sees_it)
    assert entry["file"] == "orders.csv"
    assert entry["shape"] == "CSV, comma-separated\nid: integer, customer: text"
    table.write_text("id;due\r\n1;2024-01-31\r\n", encoding="utf-16")
    assert entries(server)[0]["shape"] == "CSV, semicolon-separated\nid: integer, due: date"
    table.unlink()
    assert entries(server)[0]["shape"] == "no shape, as there is no such file"


def test_a_private_file_has_no_shape(workspace, server):
    (workspace / "pay.csv").write_text("person,salary\nx,1\n")
    put(server, "pay", "schema", file="pay.csv")
    server.call("ctxsieve/privacy/register", paths=["pay.csv"])
    assert entries(server)[0]["shape"] == "no shape, as it is private"
    with pytest.raises(InputError, match="private"):
        put(server, "again", "schema", file="pay.csv")


def test_a_database_is_read_in_use_and_at_rest_without_a_trace(workspace, server):
    path = workspace / "shop #1.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE orders(id INTEGER)")
        assert put(server, "db", "schema", file=path.name)["shape"].endswith("orders(id INTEGER)")
        database.execute("ALTER TABLE orders ADD due TEXT")
    assert entries(server)[0]["shape"] == "SQLite\ntable orders(id INTEGER, due TEXT)"
    assert list(workspace.glob("shop*")) == [path]
