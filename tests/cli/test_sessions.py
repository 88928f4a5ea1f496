import json

from tests.inprocess import InProcess
from tests.session.test_session import BUILD, LOAD, TASK, bundle
from tests.support import on_disk, run_cli


def test_list_show_and_forget(workspace, home):
    assert run_cli("sessions", "list").stdout.strip() == "This workspace has no session yet."
    bundle(InProcess(workspace), TASK + LOAD, "[red]first\x1b[2J")
    bundle(InProcess(workspace), TASK + BUILD, "second")
    listed = run_cli("sessions", "list").stdout
    assert listed.index("second") < listed.index("[red]first\\x1b[2J")
    assert "gpt-4o · 1 request · spent ~$" in listed
    assert "Open failures: make" in run_cli("sessions", "show").stdout
    shown = json.loads(run_cli("sessions", "show", "second", "--json").stdout)
    assert (shown["totals"]["requests"], shown["note"][:5]) == (1, "Goal:")

    refused = run_cli("sessions", "forget", "[red]first\x1b[2J", "third")
    assert (refused.returncode, "no session of that name" in refused.stderr) == (2, True)
    assert b"quokka" in on_disk(home)
    assert run_cli("sessions", "forget", "[red]first\x1b[2J").returncode == 0
    assert b"quokka" not in on_disk(home)


def test_gc_removes_only_what_is_idle(workspace, home):
    bundle(InProcess(workspace), TASK + LOAD)
    printed = run_cli("gc").stdout
    assert printed.splitlines() == ["Removed 0 sessions and 0 outputs, idle for over 30 days."]
    assert b"quokka" in on_disk(home)
    removed = run_cli("gc", "--days", "1e-9", "--json").stdout
    assert json.loads(removed) == {"sessions": 1, "outputs": 0}
    assert b"quokka" not in on_disk(home)
