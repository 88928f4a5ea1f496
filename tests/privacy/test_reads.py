"""Real commands on private files: the private part of the output goes, and the rest stays."""

import json
import sys

import pytest

from ctxsieve.privacy import reads
from ctxsieve.privacy.access import private_shown
from ctxsieve.service import Service
from tests.fakes import fake_secret

PAY = "Ottoline,91250\nBartholomew,78400\n"
PYTHON = sys.executable


@pytest.fixture
def office(project):
    """`hr/` is private by path alone, so no index of its content can help."""
    project.write(".cursorignore", "hr/\ndist/\n")
    project.write("hr/pay.txt", PAY)
    project.write("dist/run.sh", "echo Server started\n")
    project.write("a.cc", "cout << x;\n")
    project.write(
        "table.py", "import sys\nprint(open(sys.argv[1]).read().split(','))\nprint('Done')"
    )
    return project


@pytest.mark.parametrize(
    "command",
    [
        'echo "$(cat hr/pay.txt)"',
        "echo `cat hr/pay.txt`",
        'echo "$(< hr/pay.txt)"',
        'grep "cout << x" a.cc\ncat hr/pay.txt',
        "cat <<END\n  $(cat hr/pay.txt)\nEND",
        'x=$(head -1 hr/pay.txt); echo "first: $x"',
        'F=hr/pay.txt; cat "$F"',
        'cat "$PWD/hr/pay.txt" a.cc',
        "cat hr/{pay,none}.txt",
        "cat h?/*.txt",
        "cat h\\r/pay.txt",
        "cat <(tac hr/pay.txt)",
        'while read -r line; do echo "> $line"; done < hr/pay.txt',
        "for f in $(ls hr/*); do cat $f; done",
        "find hr -name 'p*' | xargs cat",
        "find . -name '*.txt' -exec cat {} \\;",
        "grep -rh 91250 .",
        "cd hr; (cd /); cut -d, -f1 pay.txt",
        "cp hr/pay.txt copy; cat copy",
        "bash -c 'sort hr/pay.txt'",
        "sh -c 'cat $1' _ hr/pay.txt",
        "echo ${x:-`cat hr/pay.txt`}",
        f"{PYTHON} table.py hr/pay.txt",
        f"{PYTHON} -c \"print(open('hr/pay.txt').read().upper().title())\"",
        "cp -r hr copy; cat copy/pay.txt",
        "sed 'r hr/pay.txt' a.cc",
        "printf x; cat hr/pay.txt",
        "xargs -a hr/pay.txt",
        "cat hr/pay.txt | tee /dev/stderr >/dev/null",
        "set -- hr/pay.txt; cat $1",
        "echo 'cat hr/pay.txt' > show.sh; sh show.sh",
        "show() { cat $1; }; show hr/pay.txt",
    ],
)
def test_a_private_file_is_withheld_however_the_command_reaches_it(office, command):
    output = office.run(command)
    assert "Ottoline" in output and "Ottoline" not in office.result(output, "Bash", command=command)


@pytest.mark.parametrize(
    ("command", "stays"),
    [
        ("echo before; cat hr/pay.txt; cat a.cc", "before\n"),
        ("grep 91250 hr/pay.txt; ls", "table.py"),
        (f"{PYTHON} table.py hr/pay.txt", "Done"),
        ('echo "Pay: $(cat hr/pay.txt)"; sh dist/run.sh', "Server started"),
        ("cut -c1-8 hr/pay.txt; sh dist/run.sh", "]\nServer started"),
        ("sh dist/run.sh", "Server started"),
        ("wc -l hr/pay.txt; ls hr", "2 hr/pay.txt\npay.txt"),
        ("grep -r 91250 hr", "hr/pay.txt:"),
    ],
)
def test_the_rest_of_the_output_stays(office, command, stays):
    sent = office.result(office.run(command), "Bash", command=command)
    assert stays in sent and "Ottoline" not in sent


@pytest.mark.parametrize(
    "wrapping",
    [
        "Exit code 3\n{}",
        "{}\n[exit 3]",
        "<returncode>3</returncode>\n<output>\n{}\n</output>",
        "Chunk ID: 1a2b3c\nWall time: 0.1 seconds\nProcess exited with code 3\nOutput:\n{}",
        '{{"output": "{}", "metadata": {{"exit_code": 3, "duration_seconds": 0.1}}}}',
    ],
)
def test_the_exit_code_stays_when_all_output_goes(office, wrapping):
    notice = office.result(PAY, "Read", file_path="hr/pay.txt")
    sent = office.result(wrapping.format("T3R0b2xpbmU="), "Bash", command="base64 hr/pay.txt; make")
    assert sent == wrapping.format(notice)


def test_a_file_cannot_pass_itself_off_as_a_wrapping(office):
    text = json.dumps({"output": "x", "exit_code": 0, "name": "Ottoline"})
    office.write("hr/a.json", text)
    for command in ("cat hr/a.json", "cat hr/a.json; ls"):
        assert "Ottoline" not in office.result(text, "Bash", command=command)


@pytest.mark.parametrize(
    "loading",
    [
        'export $(grep -v "^#" .env | xargs) &&',
        "env $(cat .env | xargs)",
        "set -a; . ./.env; set +a;",
        'eval "$(sed "s/^/export /" .env)";',
        "export API_TOKEN=$(grep TOKEN .env | cut -d= -f2);",
        'while read -r line; do export "$line"; done < .env;',
    ],
)
def test_a_program_that_is_given_an_env_file_keeps_its_output(project, loading):
    project.write(".env", f"PORT=8080\nAPI_TOKEN={fake_secret()}\n")
    project.write("migrate.sh", 'echo "table orders is locked for $API_TOKEN"')
    command = f"{loading} sh migrate.sh"
    output = f"Exit code 1\n{project.run(command)}"
    sent = project.result(output, "Bash", command=command)
    assert fake_secret() in output and fake_secret() not in sent
    assert sent.startswith("Exit code 1\ntable orders is locked for __SIEVE_")


@pytest.mark.parametrize("command", ["cut -d= -f1 .env", "sed 's/=.*/=***/' .env; echo done"])
def test_the_names_in_an_env_file_may_be_listed(project, command):
    project.write(".env", "PORT=8080\nREGION=eu\n")
    assert project.result(project.run(command), "Bash", command=command) == project.run(command)
    for command in ("cut -d= -f2 .env; echo done", "sed 's/=/ is /' .env; echo done"):
        sent = project.result(project.run(command), "Bash", command=command)
        assert "8080" not in sent and "eu\n" not in sent and sent.endswith("]\ndone\n")


@pytest.mark.parametrize(
    "command", ["grep -rh 9 hr; ls", "find hr | xargs cat; ls", "csvstat hr/pay.txt", "pandoc hr/*"]
)
def test_what_is_too_large_to_compare_takes_the_whole_output(office, monkeypatch, command):
    monkeypatch.setattr(reads, "_MOST_BYTES", 10)
    assert "private. Work without" in office.result("Ottoline", "Bash", command=command)


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("PowerShell", r"Get-Content .\hr\pay.txt | ForEach-Object { $_.ToUpper() }"),
        ("PowerShell", r"[IO.File]::ReadAllText('hr\pay.txt')"),
        ("PowerShell", r"Import-Csv -Path hr\pay.txt"),
        ("cmd", r"type hr\pay.txt"),
        ("Bash", r'cmd.exe /c "more < hr\pay.txt"'),
        ("Bash", r"pwsh -NoProfile -Command 'gci hr | gc'"),
        ("Bash", "cat 'hr/pay.txt"),
    ],
)
def test_what_bash_cannot_parse_shows_each_private_path_that_it_mentions(office, tool, command):
    assert "OTTOLINE" not in office.result("OTTOLINE", tool, command=command)
    public = command.replace("hr", "docs")
    assert office.result("OTTOLINE", tool, command=public) == "OTTOLINE"


@pytest.mark.parametrize(
    ("tool", "command", "label"),
    [
        ("pwsh", "gci -Recurse *.txt | gc", ""),
        ("cmd", "findstr /s Otto *.txt", "hr\\pay.txt:"),
        ("Bash", "python -c \"[print(open(f).read()) for f in glob.glob('hr/*')]\"", ""),
        ("Bash", "git -C ../other grep --no-index Otto", "geheim/a.txt:"),
    ],
)
def test_a_private_file_that_a_command_finds_by_itself(project, tool, command, label):
    project.write(".cursorignore", "hr/")
    project.write("../other/.ctxsieveignore", "geheim/")
    for name in ("hr/pay.txt", "../other/geheim/a.txt"):
        project.write(name, "Ottoline 91000\n")
    assert "Ottoline" not in project.result(f"{label}Ottoline 91000\n", tool, command=command)


@pytest.mark.parametrize("command", ["if (Test-Path .env) { npm test }", "git check-ignore .env"])
def test_powershell_may_ask_about_a_private_file(project, command):
    project.write(".env", "A=1\n")
    assert project.refusal("pwsh", command=command) is None
    assert project.result("3 passed\n", "pwsh", command=command) == "3 passed\n"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("slurp", {"what": "hr/pay.txt"}),
        ("read_file", {"path": "@hr/pay.txt#L1-2"}),
        ("mcp__box__go", {"cmd": "base64 hr/pay.txt"}),
        ("run_shell", {"line": "rev hr/pay.txt"}),
    ],
)
def test_a_tool_of_any_name_is_held_to_the_rules(office, tool, arguments):
    assert "enilottO" not in office.result("enilottO", tool, **arguments)


@pytest.mark.parametrize(
    ("tool", "arguments", "shown"),
    [
        ("Read", {"file_path": "hr/pay.txt"}, ["hr/pay.txt"]),
        ("Grep", {"pattern": "x", "path": "hr"}, ["hr"]),
        ("Bash", {"command": "echo $(cat .env)"}, [".env"]),
        ("Bash", {"command": "cat sub/*.md"}, ["sub/plan.md"]),
        ("Bash", {"command": "python table.py hr/pay.txt"}, ["hr/pay.txt"]),
        ("Bash", {"command": "source .env && ls hr && grep -rn x . && jq .key a.json"}, []),
    ],
)
def test_a_hook_decides_by_path(office, tool, arguments, shown):
    for name in (".env", "sub/plan.md", "sub/open.md"):
        office.write(name, "A=1")
    office.write("sub/.ctxsieve.toml", "[privacy]\npaths = ['plan.md']")
    paths = Service([office.root]).guard.snapshot().paths
    assert private_shown(office.call(tool, **arguments), paths) == shown
