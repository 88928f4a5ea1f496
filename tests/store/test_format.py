"""A store that an earlier version wrote opens whole."""

from pathlib import Path

import pytest

from ctxsieve.service import Service
from ctxsieve.store import FORMAT_VERSION
from tests.store.dump import load
from tests.store.make_fixture import call


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def expected(request, home, workspace):
    dump = Path(__file__).parent / "fixtures" / f"format-{request.param}.jsonl"
    return load(dump, home / "state", workspace)


@pytest.fixture
def service(expected, workspace):
    service = Service([workspace])
    service.guard.settle()
    yield service
    assert service.store.check() == []


def holds(new, old):
    """Later versions may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_what_was_sent_stays_as_sent(service, expected):
    for params, sent in expected["bundles"]:
        # Made again under these terms, nothing would be cut or folded.
        result = call(
            service,
            "context/bundle",
            params | {"recall": False, "history": "frozen", "budget": None},
        )
        assert result["request"] == sent
        assert not result["report"]["rewritten"]


def test_handles_recall(service, expected):
    lengths = expected["lengths"]
    assert len(lengths) > 1
    for handle, length in lengths.items():
        assert len(call(service, "context/recall", {"handle": handle})["text"]) == length


def test_the_ledger_memory_and_annotations_are_listed(service, expected):
    for name, params, answer in expected["answers"]:
        assert all(answer.values()) and holds(call(service, name, params), answer), name
    for entry in call(service, "ledger/list", {})["entries"]:
        request = {"session": entry["session"], "sequence": entry["sequence"]}
        messages = call(service, "ledger/show", request)["messages"]
        assert messages and "no longer stored" not in messages[0]["text"]
    assert "It serves." in call(service, "session/status", {"session": "tidy"})["note"]


def test_the_lines_of_a_private_file_that_is_gone_stay_private(expected, workspace):
    text = (workspace / "plan.md").read_text()
    (workspace / "plan.md").unlink()
    assert "northern" not in Service([workspace]).guard.settle().text(text).text
