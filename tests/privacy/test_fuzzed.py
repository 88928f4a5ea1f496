"""What tests/fuzz/fuzz_redactor.py has found."""

import json

import pytest

from tests.fakes import fake_key, fake_secret, noise

AWS, JWT, LINE = fake_secret("aws-access-key"), fake_secret("jwt"), fake_key().split("\n")[1]
BEGIN, END = fake_key().split("\n")[0], fake_key().split("\n")[-1]
QUOTE = "&quot;"
PRIVATE = "The merger with the northern branch closes on the ninth of March."


@pytest.mark.parametrize("padding", ["", "Nothing to see.\n" * 400], ids=["short", "long"])
@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        (AWS + PRIVATE, AWS),
        (f"{fake_secret('openai-key')}/{JWT}", JWT),
        (f"{BEGIN}value: x\\n&{noise(24)}\\n{LINE}", noise(24)),
        (f"{BEGIN}{LINE}$&quot;{END}{LINE[::-1]}", LINE),
    ],
    ids=["key before a private line", "token after a key", "short line", "line after the end"],
)
def test_what_a_placeholder_would_expose_goes_with_it(project, padding, text, hidden):
    project.write("plan.md", PRIVATE)
    project.register("plan.md")
    assert hidden not in project.redact(padding + text)


def test_an_alias_is_no_secret_and_hides_none(project):
    root = project.root.as_posix().removeprefix(project.root.drive)  # no token holds `C:\`
    alias = project.redact(root)
    assert project.redact(f"Authorization: {alias}") == f"Authorization: {alias}"
    assert noise(24) not in project.redact(f"Authorization: {alias}/{noise(24)}")
    assert noise(32) not in project.redact(f"Authorization: {root}|{noise(32)}")


@pytest.mark.parametrize(
    "text",
    [
        "mysql -" + f"p{QUOTE}%5C",
        f"IDENTIFIED BY {QUOTE}{noise(6)}`%5C",
        "BUILD_ID=",
        "BUILD_ID: ",
        'BUILD_ID": "',
        "BUILD_ID='",
    ],
)
def test_json_stays_json(project, text):
    project.register(env=["BUILD_ID"])
    redacted = json.loads(project.redact(json.dumps({"a": text, "b": [1, text]})))
    assert list(redacted) == ["a", "b"] and redacted["b"][0] == 1


def test_a_secret_that_is_named_only_in_a_later_string(project):
    value = fake_secret("password")
    redacted, _ = project.redactor.json({"note": f"try {value}", "env": f"DB_PASSWORD={value}"})
    assert value not in json.dumps(redacted)
