import json
import re

from ctxsieve_protocol import methods, notifications
from protocol import generate


def test_check_fails_when_a_file_is_missing_or_stale(tmp_path, capsys):
    assert generate.main(tmp_path, check=True) == 1
    generate.main(tmp_path, check=False)
    assert generate.main(tmp_path, check=True) == 0
    (tmp_path / "reference.md").write_text("old")
    capsys.readouterr()
    assert generate.main(tmp_path, check=True) == 1
    assert capsys.readouterr().err == "protocol/reference.md is stale: run `make generate`\n"


def test_the_schema_holds_every_method_and_every_type_it_refers_to():
    schema = generate.schema()
    assert set(schema["properties"]) == {*methods(), *notifications()}
    assert set(re.findall(r'"#/\$defs/(\w+)"', json.dumps(schema))) == set(schema["$defs"])
    assert "exitCode" in schema["$defs"]["CompactParams"]["properties"]


def test_every_link_in_the_reference_has_its_heading():
    page = generate.reference(generate.schema())
    anchors = {title.lower().replace("/", "") for title in re.findall(r"(?m)^#+ (.+)", page)}
    assert {"report", "ctxsievecontextbundle"} <= set(re.findall(r"\(#(\w+)\)", page)) <= anchors
