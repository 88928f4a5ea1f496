import base64
import html
import json
import random
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxsieve.privacy.index import prefilter as seeds
from ctxsieve.privacy.restore import restore_text
from ctxsieve.transcript import Kind, Part
from tests.fakes import fake_secret, noise

LAUNCH = "The Kestrel launch moves to the ninth of March, ahead of the merger."
PRICE = 'Tell resellers "forty euros" until the Lisbon warehouse opens.'
PLAN = f"# Plan\n\n{LAUNCH}\npin 4821\n{PRICE}\n"
TELLING = ("Kestrel", "ninth", "merger", "resellers", "Lisbon", "4821")


@pytest.fixture(params=["at first", "in bulk"])
def plan(project, request, monkeypatch):
    """After much text, an automaton screens what follows. It must change no result."""
    project.write("notes/plan.md", PLAN)
    project.register("notes/plan.md")
    if request.param == "in bulk":
        monkeypatch.setattr(seeds, "_BULK", 0)
        project.redact("text")
    return project


def prefixed(prefix, text=PLAN):
    return "".join(prefix.format(n) + line for n, line in enumerate(text.splitlines(True), 1))


def assert_withheld(text):
    assert not [word for word in TELLING if word in text]
    assert "withheld" in text and "notes/plan.md" in text


CARRIERS = {
    "copy": PLAN,
    "cat -n": prefixed("{:6}\t"),
    "read tool": prefixed("{}: "),
    "arrows": prefixed("{:4}→"),
    "diff": prefixed("+"),
    "quoted": prefixed("> "),
    "crlf": PLAN.replace("\n", "\r\n"),
    "json": json.dumps({"content": PLAN}),
    "json in json": json.dumps(json.dumps({"content": PLAN})),
    "json with signs in hex": json.dumps(PLAN).replace('\\"', "\\u0022"),
    "html": f"<pre>{html.escape(PLAN)}</pre>",
    "html in html": html.escape(html.escape(PLAN)),
    "url": f"https://example.com/search?q={quote(PLAN)}",
    "repr": repr(PLAN.splitlines()),
    "traceback": f'  File "x.py", line 3\n    {LAUNCH}\n        ^\nSyntaxError: invalid syntax',
    "colour": LAUNCH.replace("launch", "\x1b[01;31m\x1b[Klaunch\x1b[m\x1b[K"),
    "mid-sentence": f"Is it true that {LAUNCH[:-1]} or not?",
    "wrapped": LAUNCH.replace("moves to ", "moves to\n  "),
    "cut short": LAUNCH[:52] + "…",
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_private_text_is_withheld_however_it_arrives(plan, carrier):
    text = f"before\n{CARRIERS[carrier]}\nafter"
    redacted = plan.redact(text)
    assert_withheld(redacted)
    assert redacted.startswith("before\n") and redacted.endswith("\nafter")
    assert restore_text(plan.redactor, redacted) == (text, [])


def test_grep_loses_the_private_lines_only(plan):
    public = "./README.md:4:How to launch the server"
    output = f"./notes/plan.md:3:{LAUNCH}\n{public}\n./notes/plan.md:4:pin 4821\n"
    redacted = plan.result(output, "Bash", command="grep -rn launch .")
    assert_withheld(redacted)
    assert redacted.splitlines()[1] == public
    wrapped = plan.result(json.dumps({"output": output}), "shell", command="grep -rn launch .")
    assert json.loads(wrapped)["output"] == redacted


def test_a_diff_loses_the_private_hunks_only(plan):
    public = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
    private = "--- a/notes/plan.md\n+++ b/notes/plan.md\n@@ -4 +4 @@\n-pin 77\n+pin 4821\n"
    redacted = plan.redact(private + public)
    assert_withheld(redacted)
    assert "pin 77" not in redacted and redacted.endswith("\n" + public)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": "notes/plan.md"}),
        ("mcp__files__read_text_file", {"path": "notes/plan.md"}),
        ("Grep", {"pattern": ".", "path": "notes/plan.md"}),
        ("Bash", {"command": "cd notes && rev plan.md"}),
        ("Bash", {"command": "ls; cat notes/plan.md | rev"}),
        ("Bash", {"command": "git show HEAD~3:notes/plan.md"}),
        ("exec", {"script": 'await tools.exec_command({cmd: "tac plan.md", workdir: "notes"})'}),
    ],
)
def test_reading_it_by_name_gives_only_a_notice(plan, tool, arguments):
    assert plan.result(PLAN[::-1], tool, **arguments) == (
        "[ctxsieve: withheld: the user keeps notes/plan.md private. "
        "Work without its content, or ask]"
    )


def test_other_output_of_the_same_command_stays(plan):
    redacted = plan.result("Read me\npin 4821\n", "Bash", command="cat README; head notes/plan.md")
    assert_withheld(redacted)
    assert redacted.startswith("Read me\n")


def test_a_glob_names_the_files_it_matches(plan):
    assert_withheld(plan.result("Read me\npin 4821\n", "Bash", command="tail -qn2 */*.md"))


def test_that_a_private_file_is_missing_is_no_secret(project):
    error = "Exit code 1\ncat: .env: No such file or directory"
    assert project.result(error, "Bash", command="cat .env") == error


def test_call_arguments_get_a_placeholder_rather_than_a_notice(plan):
    sent = plan.sent(plan.call("Write", file_path="copy.md", content=f"Hi\n{PRICE}\n"))
    assert json.loads(sent.text)["content"].startswith("Hi\n__SIEVE_private_file_")
    assert "Lisbon" not in sent.text


def test_common_lines_stay(project):
    common = (
        "import os\nfrom collections import defaultdict, OrderedDict\n#!/usr/bin/env python3\n"
        'if __name__ == "__main__":\n    logger = logging.getLogger(__name__)\n'
        "    def __init__(self, *args, **kwargs):\n"
    )
    project.write("pricing.py", f"{common}\nrebate = wholesale_margin * loyalty_discount\n")
    project.register("pricing.py")
    assert project.redact(common) == common
    assert "rebate" not in project.redact("rebate = wholesale_margin * loyalty_discount")


@pytest.mark.parametrize(
    "line",
    ["来月の買収は極秘です", "Réunion à Besançon, dès février", "Ada Quill\nBo Marsh\nCy Trent"],
)
def test_any_script_and_short_lines(project, line):
    project.write("private/a.txt", line.encode("utf-16"))
    project.register("private/")
    for text in (json.dumps(["é", line]), json.dumps(["é", line], ensure_ascii=False)):
        first, second = json.loads(project.redact(text))
        assert first == "é" and second.startswith("[ctxsieve: ") and second.endswith("]")


@pytest.mark.parametrize(
    ("encoding", "line"),
    [
        ("cp866", "Зарплата директора составляет девятьсот тысяч"),
        ("iso8859_2", "Zażółć gęślą jaźń: przejęcie spółki Łódź w marcu"),
        ("cp850", "Señor Núñez será despedido el próximo miércoles"),
        ("mac_roman", "Hélène démissionne après la réunion générale"),
    ],
)
def test_a_file_in_a_rarer_code_page(project, encoding, line):
    project.write("old.txt", line.encode(encoding))
    project.register("old.txt")
    assert "withheld" in project.redact(line)


def test_the_cells_of_an_xml_file(project):
    rows = (f'<p id="{n}"><mail>o{n}@kestrel.test</mail></p>' for n in range(40))
    project.write("staff.xml", f"<staff>{''.join(rows)}</staff>")
    project.register("staff.xml")
    assert "o31@" not in project.redact("mail | o31@kestrel.test")


@pytest.mark.parametrize("zero", ["^@", "\\x00"])
def test_utf_16_whose_zeros_are_spelled_out(project, zero):
    assert "__SIEVE_github_token" in project.redact(zero.join(f"log {fake_secret()} ok"))


def test_lines_that_begin_alike_are_all_covered(project):
    rows = [f"2031-01-01T00:00:00,customer,{noise(12, seed=n)}" for n in range(200)]
    project.write("rows.csv", "\n".join(rows))
    project.register("rows.csv")
    assert not [row for row in rows if row[-12:] in project.redact(f"got {row} here")]


def test_a_new_file_and_an_edit_are_covered_at_once(project):
    project.register("private/")
    for n in range(20):  # the same size each time, and often within one tick of the clock
        line = f"the code word is {noise(16, seed=n)}"
        project.write("private/a/b.txt", line)
        assert line not in project.redact(line)


def test_an_earlier_version_stays_covered_after_a_restart(plan):
    plan.write("notes/plan.md", "Nothing is planned for the moment.\n")
    assert_withheld(plan.redact(PLAN))
    (plan.root / "notes/plan.md").unlink()
    plan.restart()
    for text in (f"3\t{LAUNCH}", json.dumps({"old": PRICE}), "Nothing is planned for the moment."):
        assert_withheld(plan.redact(text))
    plan.write(".ctxsieveignore", "")
    assert plan.redact(PLAN) == PLAN


def test_values_of_an_env_file(project):
    token, host = fake_secret("token"), "ledger-7.brightwater.lan"
    project.write(".env.example", "THEME=solarized-midnight\n")
    project.write(
        ".env", f'A="{token}"\nHOST={host} # ours\nDB=postgres\nTHEME=solarized-midnight\n'
    )
    encoded = base64.b64encode(f"me:{token}".encode()).decode()
    redacted = project.redact(f"{token} at {host}, {encoded}")
    assert not [part for part in (token, host, encoded[8:-8]) if part in redacted]
    harmless = "image: postgres\nDB=postgres\nuses solarized-midnight"
    assert project.redact(harmless) == harmless


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_an_env_file_with_other_line_ends(project, ending):
    project.write(".env", f"A=1{ending}HOST=ledger-7.brightwater.lan{ending}".encode("utf-8-sig"))
    assert project.redact("ledger-7.brightwater.lan").startswith("__SIEVE_variable_")


def test_other_tools_rules_cover_paths_only(project):
    project.write(".cursorignore", "dist/\n")
    project.write("dist/plan.md", PLAN)
    assert "withheld" in project.result(PLAN, "Read", file_path="dist/plan.md")
    assert project.result(PLAN, "Read", file_path="src/plan.md") == PLAN


def test_images_are_withheld_by_path_or_hash(project):
    image, other = (b"\x89PNG\0" + random.Random(seed).randbytes(300) for seed in (1, 2))
    project.write("scans/id.png", image)
    project.register("scans/")

    def sent(data, call=None):
        url = "data:image/png;base64," + base64.b64encode(data).decode()
        return project.sent(Part(Kind.MEDIA, url, "1" if call else ""), call)

    assert sent(image).kind is Kind.TEXT and "scans/id.png" in sent(image).text
    assert sent(other).kind is Kind.MEDIA
    assert sent(other, project.call("Read", file_path="scans/id.png")).kind is Kind.RESULT


def test_the_version_follows_rules_and_content_only(plan):
    version = plan.redactor.version
    plan.write("public.md", "text")
    plan.redact(fake_secret())
    plan.restart()
    assert plan.redactor.version == version
    plan.write("notes/plan.md", PLAN + "more")
    assert plan.redactor.version != version


PIECES = [LAUNCH, PRICE, "pin 4821", fake_secret(), "password=", "\n", '"', "\\n", "\x1b[0m", "é"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    st.lists(st.sampled_from([*PIECES, " ", "\ud83d", "notes/plan.md:3:"]) | st.text(max_size=4))
)
def test_any_text_is_restored_exactly_and_json_stays_json(plan, pieces):
    text = " ".join(pieces)
    redacted = plan.redact(text)
    assert "Kestrel" not in redacted and fake_secret() not in redacted
    assert restore_text(plan.redactor, redacted) == (text, [])
    assert "Kestrel" not in json.loads(plan.sent(plan.call("Write", content=text)).text)["content"]
