import pytest

from ctxsieve.cli.audit.phrases import chaining
from ctxsieve_protocol.audit import TaskGroup
from tests.audit.test_analysis import CODE, report
from tests.logs import ClaudeLog


def actions(log, **options):
    return {each.code: each for each in report(log, **options).analysis.actions}


def test_the_actions_have_dollars_and_commands_and_repeat(workspace):
    log = ClaudeLog().user("go")
    for _ in range(3):
        log.idle(600).tool("Read", {"file_path": "big.py"}, CODE).bash("ls", "a")
    found = report(log.reply("ok"))
    by_code = {each.code: each for each in found.analysis.actions}
    assert by_code["protect"].command == "ctxsieve protect claude"
    assert by_code["protect"].saved == pytest.approx(found.analysis.saving.saved)
    assert by_code["protect"].share == pytest.approx(by_code["protect"].saved / found.total.cost)
    assert 0 < by_code["hour-cache"].saved < sum(b.cost for b in found.analysis.cache_breaks)
    assert report(log) == found


def test_the_hour_cache_is_not_advised_where_it_costs_more(workspace):
    log = ClaudeLog().user("go").bash("ls", "a").bash("ls", "b").idle(7200).bash("ls", "c")
    assert "hour-cache" not in actions(log.reply("ok"))


@pytest.mark.parametrize(("command", "advised"), [("ls", True), ("grep value_17 .", False)])
def test_a_new_session_is_advised_only_for_a_task_that_stands_alone(workspace, command, advised):
    log = ClaudeLog().user("go").tool("Read", {"file_path": "big.py"}, CODE[:9000]).reply("ok")
    log.user("Now something else")
    for _ in range(10):
        log.bash(command, "a")
    assert ("new-session" in actions(log.reply("ok"), history="frozen")) is advised


def test_a_trend_needs_more_than_a_handful_of_calls():
    def groups(*counts):
        return [
            TaskGroup(position="", tasks=1, requests=1, calls=calls, failed_calls=failed, cost=None)
            for failed, calls in counts
        ]

    assert chaining(groups((3, 38), (3, 38), (3, 14))) == ""
    assert chaining(groups((3, 38), (3, 38), (8, 60))) == ""
    assert "7.9% to 25%" in chaining(groups((3, 38), (3, 38), (50, 200)))
