import json
import sys

from tests.support import run_cli


def test_put_edit_list_and_delete(workspace, tmp_path):
    (workspace / "data").mkdir()
    (workspace / "data" / "orders.csv").write_text("id,total\n1,2.5\n")
    bound = run_cli("memory", "put", "schema", "orders", "--file", "orders.csv", cwd="data").stdout
    assert bound == (
        "orders (schema)\ndata/orders.csv: CSV, comma-separated\nid: integer, total: number\n"
    )
    run_cli("memory", "put", "task", "spec", stdin="Café\r\nmenus\r\n".encode("utf-16"))

    editor = tmp_path / "editor.py"
    editor.write_text("import sys\nwith open(sys.argv[1], 'a') as file: file.write('in French')")
    run_cli("memory", "edit", "spec", env={"EDITOR": f'"{sys.executable}" "{editor}"'})
    assert run_cli("memory", "list", "menu").stdout == "spec (task)\nCafé\nmenus\nin French\n"

    assert run_cli("memory", "delete", "spec").stdout == "Deleted spec.\n"
    left = json.loads(run_cli("memory", "list", "--json").stdout)["entries"]
    assert [entry["name"] for entry in left] == ["orders"]


def test_an_overlong_text_is_refused_without_being_echoed(workspace):
    refused = run_cli("memory", "put", "task", "spec", stdin="quokka " * 2000)
    assert refused.returncode == 2
    assert "at most 8000 characters" in refused.stderr
    assert "quokka" not in refused.stderr
