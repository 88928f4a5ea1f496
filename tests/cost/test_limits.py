import time

import pytest
from click.testing import CliRunner

from ctxsieve.cli.commands.sessions import command as sessions
from ctxsieve.errors import PausedError, SpendLimitError
from tests.inprocess import InProcess

# A token of output is a cent, and input is free.
PRICES = "[prices.house]\ninput = 0\noutput = 10000\n"


def configure(folder, text):
    (folder / ".ctxsieve.toml").write_text(PRICES + text)


def ask(server, session="s", cents=None, model="house", **params):
    request = {"model": model, "messages": [{"role": "user", "content": "Go."}]}
    params |= {"session": session, "format": "openai-chat", "request": request}
    report = server.call("ctxsieve/context/bundle", **params)["report"]
    if cents is None:
        return report
    return record(server, session, report["sequence"], cents)


def record(server, session, sequence, cents):
    usage = {"outputTokens": cents}
    return server.call("ctxsieve/ledger/record", session=session, sequence=sequence, usage=usage)


def codes(result):
    return [alert["code"] for alert in result["alerts"]]


@pytest.fixture
def server(workspace):
    configure(workspace, "[limits]\nsession_dollars = 0.8\n")
    return InProcess(workspace)


def test_a_session_stops_at_its_limit_until_that_is_raised(server, workspace):
    heard = []
    server.service.alert_listeners.append(heard.append)
    ask(server, cents=10)
    ask(server, cents=70)
    for purpose in ("main", "subtask"):
        with pytest.raises(SpendLimitError, match=r"\$0.80.*raise session_dollars.*ctxsieve.toml"):
            ask(server, purpose=purpose)
    assert [alert.code for alert in heard] == ["limit-reached"]
    assert ask(server, "another")["sequence"] == 1
    configure(workspace, "[limits]\nsession_dollars = 2\n")
    assert ask(server)["sequence"] == 3


def test_side_agents_share_the_limit_across_processes(server, workspace):
    ask(server, "side", 30, parent="lead")  # before its lead has sent anything
    ask(server, "lead", 30)
    ask(InProcess(workspace), "deeper", 30, parent="side")
    for session, parent in (("lead", None), ("side", None), ("new", "deeper")):
        with pytest.raises(SpendLimitError, match=r"spent \$0.90"):
            ask(server, session, parent=parent)


def test_a_report_replaces_the_one_before_it(server):
    ask(server, "side", 90, parent="lead")
    record(server, "side", 1, 10)
    assert ask(server, "lead")["sequence"] == 1
    assert server.service.ledger.spend.today() == pytest.approx(0.1)


def test_a_day_counts_every_workspace_and_ends(server, home, tmp_path, monkeypatch):
    ask(server, cents=60)
    server.call("ctxsieve/session/forget", session="s")
    (home / "state/settings.toml").write_text(PRICES + "[limits]\nday_dollars = 1\n")
    (tmp_path / "other").mkdir()
    other = InProcess(tmp_path / "other")
    ask(other, cents=60)
    with pytest.raises(SpendLimitError, match=r"\$1.20 today.*day_dollars.*settings.toml"):
        ask(server, "new")
    with pytest.raises(SpendLimitError):
        other.call("ctxsieve/session/append", session="n", format="anthropic", index=0, messages=[])
    tomorrow = time.time() + 90_000
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert ask(server, "new")["sequence"] == 1


def test_the_estimate_counts_where_no_usage_is_reported(server, workspace):
    settings = "[prices.dear]\ninput = 1000000\noutput = 0\n[limits]\nsession_dollars = 1\n"
    configure(workspace, settings)
    ask(server, model="dear")
    with pytest.raises(SpendLimitError):
        ask(server, model="dear")
    today = server.service.ledger.spend.today()
    assert ask(server, model="dear", metered=False)["cost"]["after"] > 1
    assert server.service.ledger.spend.today() == today


def test_a_limit_without_a_price_says_so_once(server):
    [alert] = ask(server, model="homemade")["alerts"]
    assert alert["code"] == "limit-unpriced" and '[prices."homemade"]' in alert["message"]
    assert ask(server, model="homemade")["alerts"] == []


def test_the_warning_stops_nothing_and_comes_again_once_raised(server, workspace):
    configure(workspace, "[alerts]\nspend_limit = 0.5\n")
    assert [codes(ask(server, cents=60)) for _ in range(2)] == [["spend-limit"], []]
    configure(workspace, "[alerts]\nspend_limit = 2.25\n")
    assert [codes(ask(server, cents=60)) for _ in range(3)] == [[], ["spend-limit"], []]


def test_a_pause_holds_side_agents_and_no_others(server, workspace):
    ask(server, "lead")
    ask(server, "side", parent="lead")
    InProcess(workspace).call("ctxsieve/session/pause", session="lead")
    for session in ("lead", "side"):
        with pytest.raises(PausedError, match="ctxsieve sessions resume"):
            ask(server, session)
    ask(server, "another")
    listed = server.call("ctxsieve/session/list")["sessions"]
    assert {each["session"] for each in listed if each["paused"]} == {"lead", "side"}
    assert server.call("ctxsieve/session/resume", session="side") == {"paused": False}
    assert ask(server, "lead")["sequence"] == 2


def test_the_commands_find_the_session_by_themselves(server):
    def run(*arguments):
        return CliRunner().invoke(sessions, arguments, catch_exceptions=False).output

    ask(server, "lead")
    ask(server, "side", parent="lead")
    assert "Paused lead" in run("pause")
    assert "paused" in run("show", "side")
    assert "Resumed lead" in run("resume")
    assert ask(server, "side")["sequence"] == 2
