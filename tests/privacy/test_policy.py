"""The policy's path is replaced in this process, since nothing outside it may choose one."""

import base64
import os
import subprocess
import sys

import pytest

from ctxsieve.cli.checks import _policy, _settings
from ctxsieve.errors import ConfigError, InputError, SpendLimitError
from ctxsieve.privacy.rules import sources
from ctxsieve.service import Service
from ctxsieve.workspace import policy as policy_module
from tests.fakes import fake_secret, noise
from tests.inprocess import InProcess

LINE = "The Kestrel launch moves to the ninth of March"
REQUEST = {"model": "gpt-5", "messages": [{"role": "user", "content": "hello there " * 200}]}


def writer(path):
    def write(text, encoding="utf-8"):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def policy(tmp_path, monkeypatch):
    monkeypatch.setattr(policy_module, "POLICY_FILE", tmp_path / "admin/policy.toml")
    return writer(policy_module.POLICY_FILE)


@pytest.fixture
def own(home):
    return writer(home / "state/settings.toml")


def bundle(root):
    return InProcess(root).call(
        "ctxsieve/context/bundle", session="s", format="openai-chat", request=REQUEST
    )


def test_no_variable_moves_the_policy(tmp_path):
    names = ("PROGRAMDATA", "PROGRAMFILES", "XDG_CONFIG_DIRS", "CTXSIEVE_HOME", "CTXSIEVE_POLICY")
    code = "from ctxsieve.workspace.policy import policy_file; print(policy_file())"
    environ = os.environ | dict.fromkeys(names, str(tmp_path))
    printed = subprocess.check_output([sys.executable, "-c", code], env=environ, text=True)
    assert printed.strip() == str(policy_module.policy_file())


def test_its_paths_hold_against_every_exception(project, policy, own):
    project.write("crm/customers/list.md", LINE)
    assert project.redact(LINE) == LINE
    policy('[privacy]\r\npaths = ["/customers/", "*.sql", "!schema.sql"]\r\n', "utf-16")
    own('[privacy]\npublic = ["customers/", "*.sql"]\npaths = ["!customers/"]')
    project.write(".ctxsieveignore", "!customers/\n!*.sql\n")
    project.write(".ctxsieve.toml", '[privacy]\npaths = ["!*.sql"]')
    assert "Kestrel" not in project.redact(LINE)
    assert project.is_private("db/dump.sql") and not project.is_private("db/schema.sql")
    assert project.is_private(project.root.parent / "elsewhere/dump.sql")

    inner = project.write("crm/customers/.git/HEAD", "").parents[1]
    assert Service([inner]).guard.snapshot().paths.rule("list.md")


def test_a_path_at_home_holds_whatever_the_variable_says(project, policy, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "account_homes", lambda: [tmp_path / "account"])
    policy('[privacy]\npaths = ["~/payroll/"]')
    assert project.is_private(tmp_path / "account/payroll/may.csv")
    assert project.is_private("~/payroll/may.csv") and not project.is_private("payroll/may.csv")


def test_its_rules_cannot_be_removed(project, policy):
    text = '[privacy]\npaths = ["hr/"]\nenv = ["ACME_*"]'
    file, client = policy(text), InProcess(project.root)
    for params in (
        {"paths": ["hr/"]},
        {"env": ["ACME_*"]},
        {"paths": ["hr/"], "source": str(file)},
    ):
        with pytest.raises(InputError, match="only an administrator"):
            client.call("ctxsieve/privacy/unregister", **params)
    assert file.read_text() == text


@pytest.mark.parametrize("wrap", [str, lambda it: base64.b64encode(it.encode()).decode()])
def test_what_its_patterns_find_cannot_be_allowed(project, policy, own, wrap):
    badge = "badge/" + noise(30, "0123456789")
    policy("[privacy.rules]\nbadge = 'badge/[0-9]+'")
    rules = "[privacy.rules]\nbadge = 'never'\nwider = 'is \\S+ ok'"
    own(rules)
    text = f"it is {wrap(badge)} ok, {wrap(badge)} {fake_secret()}"
    hashes = [finding.hash for finding in project.redactor.find(text)]
    own(f"[privacy]\nallow = {hashes}\n{rules}")
    sent = project.service.guard.redact(text).text
    assert wrap(badge) not in sent and fake_secret() in sent


def test_it_can_switch_off_the_users_exceptions(project, policy, own):
    [finding] = project.redactor.find(fake_secret())
    own(f'[privacy]\nallow = ["{finding.hash}"]\npublic = [".env"]')
    assert project.redact(fake_secret()) == fake_secret() and not project.is_private(".env")
    policy("[privacy]\nallow = []\npublic = []")
    assert project.redact(fake_secret()) != fake_secret() and project.is_private(".env")
    with pytest.raises(InputError, match="lets no finding be allowed"):
        InProcess(project.root).call("ctxsieve/privacy/allow", hash=finding.hash)


def test_the_lowest_limit_holds_and_no_price_gets_round_it(project, policy, own):
    policy("[limits]\nsession_dollars = 0.00001\nday_dollars = 50")
    own('[limits]\nsession_dollars = 9\nday_dollars = 20\n[prices."gpt-5"]\ninput = 0\noutput = 0')
    project.write(".ctxsieve.toml", "[limits]\nsession_dollars = 99\nday_dollars = 30")
    limits = project.service.workspace.settings().limits
    assert (limits.session_dollars, limits.day_dollars) == (0.00001, 20)
    bundle(project.root)
    with pytest.raises(SpendLimitError, match=r"ask your administrator .*policy\.toml"):
        bundle(project.root)


@pytest.mark.parametrize(
    "text",
    ["[privacy", "[privacy]\npath = []", '[limits]\nday_dollars = "5"', "[privacy.rules]\na = '('"],
)
def test_a_broken_policy_stops_every_request(project, policy, text):
    policy(text)
    with pytest.raises(ConfigError):
        bundle(project.root)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
@pytest.mark.parametrize("make", [lambda it: it.mkdir(), lambda it: it.symlink_to("gone")])
def test_so_does_one_that_cannot_be_read(project, policy, make):
    (file := policy("")).unlink()
    make(file)
    with pytest.raises(ConfigError, match="cannot be read"):
        bundle(project.root)
    assert [status for status, _ in _policy(project.service.workspace)] == ["fail"]


def test_doctor_says_where_each_setting_comes_from(project, policy, own):
    key = noise(20)
    admin = policy('[limits]\nday_dollars = 5\n[privacy]\npaths = ["hr/"]')
    user = own(f"[limits]\nday_dollars = 9\n[telemetry.headers]\nx-key = '{key}'")
    shared = project.write(".ctxsieve.toml", '[privacy]\npaths = ["notes/"]')
    assert list(_settings(project.service.workspace, project.service.pricing)) == [
        ("ok", f"limits.day_dollars = 5.0, from the policy ({admin})"),
        ("note", f"limits.day_dollars = 9.0, from {user}, gives way to the policy ({admin})"),
        ("ok", f'privacy.paths = ["hr/"], from the policy ({admin})'),
        ("ok", f'privacy.paths = ["notes/"], from {shared}'),
        ("ok", f'telemetry.headers = {{"x-key": "..."}}, from {user}'),
        ("ok", "the defaults for all else"),
    ]
