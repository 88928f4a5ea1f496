import html
import json
import re
from urllib.parse import quote

import pytest

from ctxsieve.privacy.aliases import Aliases
from ctxsieve.privacy.placeholders import Vault, splice
from ctxsieve.privacy.restore import restore_text
from ctxsieve.transcript import Kind, Message, Part, Role
from ctxsieve_protocol.privacy import ALLOW, AllowParams
from tests.fakes import fake_secret


def masked(text):
    return re.sub(r"__SIEVE_\w+?_[0-9a-f]{12}__", "●", text)


@pytest.mark.parametrize(
    "code", ['if token == "":', 'f"Authorization: Bearer {key}"', "self.key: str", "process.env: {"]
)
def test_code_is_unchanged(project, code):
    assert project.redact(code) == code


@pytest.mark.parametrize("comment", ["# gitleaks:allow", "# pragma: allowlist secret"])
def test_a_scanners_allow_comment_means_nothing(project, comment):
    output = f'key = "{fake_secret()}"  {comment}'
    assert masked(project.result(output, "Bash", command="cat a.py")) == f'key = "●"  {comment}'


def test_a_secret_found_once_is_masked_bare(project):
    password = fake_secret("password")
    assert masked(project.redact(f"tried {password}\nDB_PASSWORD={password}")).count("●") == 2
    assert masked(project.redact(f"tried {password}")) == "tried ●"
    assert project.redactor.unlearnt.text(password).text == password


def test_many_learnt_secrets_stay_known(project):
    tokens = [fake_secret("token", seed) for seed in range(40)]
    for token in tokens:
        project.redact(f"API_TOKEN={token}")
    assert masked(project.redact(" ".join(tokens))) == " ".join("●" * 40)


def test_finding_learns_nothing(project):
    password = fake_secret("password")
    [finding] = project.redactor.find(f"é DB_PASSWORD={password}")
    assert (finding.start, finding.end) == (14, 14 + len(password))
    assert project.redact(password) == password


def test_redacting_changes_nothing_and_learning_leaves_a_snapshot_as_it_was(project):
    password, before = fake_secret("password"), project.redactor
    stand_in = before.text(f"DB_PASSWORD={password}").text.partition("=")[2]
    assert restore_text(before, stand_in) == (stand_in, [stand_in])
    assert project.redactor.text(password).text == password
    project.redact(f"DB_PASSWORD={password}")
    assert (before.text(password).text, project.redact(password)) == (password, stand_in)


@pytest.mark.parametrize("order", [1, -1])
def test_the_order_of_messages_does_not_matter(project, order):
    password = fake_secret("password")
    texts = [password, json.dumps([password]), f"DB_PASSWORD={password}"][::order]
    messages = [Message(Role.TOOL, (Part(Kind.RESULT, text, "1"),)) for text in texts]
    redactor = project.service.guard.learn(project.redactor, messages)
    assert password not in str([redactor.message(message, {})[0] for message in messages])


def test_a_finding_can_be_allowed_and_taken_back(project):
    token, other = fake_secret(), fake_secret(seed=1)
    placeholder = project.redact(token)
    project.service.call(ALLOW, AllowParams(hash=placeholder))
    assert masked(project.redact(f"{token} {other}")) == f"{token} ●"
    project.service.call(ALLOW, AllowParams(hash=placeholder, allowed=False))
    assert project.redact(token) == placeholder


def test_a_workspace_can_add_a_kind_of_secret(project):
    project.write(".ctxsieve.toml", "[privacy.rules]\nticket = 'ACME-\\d{6}'\n")
    assert project.redact("see ACME-204816").startswith("see __SIEVE_ticket_")


def test_a_key_tells_what_its_json_value_is(project):
    value, findings = project.redactor.json({"db": {"password": fake_secret("password")}, "n": 1})
    assert masked(json.dumps(value)) == '{"db": {"password": "●"}, "n": 1}' and len(findings) == 1


def test_untouched_json_keeps_its_bytes(project):
    text = '{ "a" : "caf\\u00e9",\n "b": "%s" }'
    for kind in (Kind.CALL, Kind.TOOL, Kind.OTHER):
        assert masked(project.sent(Part(kind, text % fake_secret())).text) == text % "●"


def test_signed_parts_are_untouched(project):
    part = Part(Kind.REASONING, fake_secret(), signed=True)
    assert project.sent(part) == part


def test_variables_are_masked_in_any_spelling(project, monkeypatch):
    value, token = 'Globex "North" & Co', fake_secret("token")
    monkeypatch.setenv("ACME_CLIENT", value)
    monkeypatch.setenv("DEPLOY_TOKEN", token)
    project.register(env=["ACME_*"], values={"REGION": "harbour-west-9"})
    coloured = f"\x1b[31m{token[:5]}\x1b[0m{token[5:]}"
    in_json = json.dumps(value)[1:-1]
    escaped = in_json, in_json.replace("&", "\\u0026"), quote(value), html.escape(value)
    for text in (value, *escaped, token, "harbour-west-9"):
        assert masked(project.redact(f"got {text}.")) == "got ●."
    assert masked(project.redact(coloured)) == "\x1b[31m●"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DB=postgres\nimage: postgres", "DB=●\nimage: postgres"),
        ("UNSET=a1 make test", "UNSET=● make test"),
        ('{"UNSET": "two words"}', '{"UNSET": "●"}'),
        ('"UNSET=x\\nLANG=C"', '"UNSET=●\\nLANG=C"'),
        ("  UNSET: two words # why", "  UNSET: ● # why"),
        ('UNSET = os.environ["UNSET"]', None),
        ("UNSET=$OTHER ${UNSET:-x} UNSET == 1 MY_UNSET=1", None),
        ("UNSET: str", None),
    ],
)
def test_common_and_unknown_values_are_masked_beside_their_names(
    project, monkeypatch, text, expected
):
    monkeypatch.setenv("DB", "postgres")
    unknown, common = project.register(env=["DB", "UNSET"]).alerts
    assert "UNSET" in unknown.message and "DB" in common.message
    assert masked(project.redact(text)) == (expected or text)


def aliased(text, root="/home/mara/shop", home="/home/mara", user="mara"):
    aliases = Aliases(Vault(b"key").digest, [root], [home], user)
    edits = []
    for span in sorted(aliases.find(text), key=lambda span: (span.start, -span.end)):
        if not edits or span.start >= edits[-1][1]:
            edits.append((span.start, span.end, span.source))
    result = splice(text, edits)
    assert splice(result, aliases.used(result)) == text
    return re.sub(r"-[0-9a-f]{6}", "", result)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('File "/home/mara/shop/a.py"', 'File "/ws/a.py"'),
        ("in /home/mara/shop.", "in /ws."),
        ("/home/mara/shop2 /home/mara/shop.old", "/home/shop2 /home/shop.old"),
        ("file:///home/mara/shop %2Fhome%2Fmara%2Fx", "file:///ws %2Fhome%2Fx"),
        ("/tmp/pytest-of-mara/x ~mara", "/tmp/pytest-of-user/x ~user"),
        ("projects/-home-mara-shop/a -home-mara-x", "projects/-ws/a -home-x"),
        ("/home/marathon mara wrote https://example.com/mara/shop", None),
    ],
)
def test_aliases(text, expected):
    assert aliased(text) == (expected or text)


def test_aliases_keep_a_windows_paths_separators():
    text = r'C:\Users\mara\shop\a.py "C:\\Users\\mara\\b" /c/Users/mara/shop'
    assert aliased(text, "C:/Users/mara/shop", "C:/Users/mara") == r'C:\ws\a.py "C:\\home\\b" /c/ws'


def test_generic_names_get_no_alias():
    text = "<root>/root/.cache</root> /app/main.py /var/lib/root"
    assert aliased(text, "/app", "/root", "root") == text
