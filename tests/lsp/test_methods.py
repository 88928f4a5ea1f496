"""The transport and the real engine together."""

from ctxsieve.service import Service
from ctxsieve_protocol import methods
from tests.support import sidecar

LINE = "We will raise the bulk discount to 22 percent before the trade fair in March."
REDACT = "ctxsieve/text/redact"


def test_the_handlers_are_those_of_the_declared_methods(workspace):
    assert {f"ctxsieve/{name}" for name in Service().handlers} == set(methods())


def test_pipelined_rules_and_added_folders_take_effect_in_order(workspace, tmp_path):
    (workspace / "plan.md").write_text(LINE)
    other = tmp_path / "other"
    other.mkdir()
    (other / ".ctxsieveignore").write_text("secret-plan.md")
    (other / "secret-plan.md").write_text(LINE)
    with sidecar(workspace) as server:
        server.request("ctxsieve/privacy/register", paths=["plan.md"])
        private = server.request(REDACT, text=LINE)
        server.request("ctxsieve/privacy/unregister", paths=["plan.md"])
        public = server.request(REDACT, text=LINE)
        assert LINE not in server.result(private)["text"]
        assert server.result(public)["text"] == LINE

        change = {"added": [{"uri": other.as_uri(), "name": "other"}], "removed": []}
        server.notify("workspace/didChangeWorkspaceFolders", event=change)
        assert LINE not in server.call(REDACT, text=LINE)["text"]


def test_an_alert_is_sent_as_a_notification(workspace):
    (workspace / ".ctxsieve.toml").write_text("[alerts]\nspend_limit = 0.01")
    request = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello \ud83d"}]}
    with sidecar(workspace) as server:
        sent = server.call(
            "ctxsieve/context/bundle", session="s", format="openai-chat", request=request
        )
        assert sent["request"] == request
        server.call("ctxsieve/ledger/record", session="s", sequence=1, usage={"inputTokens": 10**6})
        assert server.wait_for("ctxsieve/session/alert")["session"] == "s"
