"""The parser's reading of a script, set against what real bash does with it."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from ctxsieve.shell import commands, parse
from ctxsieve.shell.flow import Exposure, shown_by
from ctxsieve.shell.programs import replaced_files

needs_bash = pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")

# Each is harmless, and has misled a lexer about what follows it.
DISTRACTIONS = [
    'grep "cout << x" /dev/null',
    "echo $((1<<4))",
    "(( 1 << 2 ))",
    "cat <<'END-TEXT'\necho x > no\nEND-TEXT",
    "cat <<END 2>&1 | tail -1\nENDING > no\n  END\nEND",
    "cat <<A <<-B\nit's > no\nA\n\t\"\n\tB",
    'cat <<E"N"D; true\n$(echo > no)\nEND',
    "x=$(cat <<'END'\n) > no '\nEND\n)",
    "# it's > no",
    "echo 'a\n> no' \"b\\\" > no\" $'c\\' > no'",
    "cat <<< 'x > no'",
    "[[ a > no ]]",
    "case x in x) true;; esac",
    "echo é#x {\U000e0001..3}",
    "cat <<ÉND\n> no\nÉND",
]
WRITES = [
    "echo A > {}",
    "echo A>'{}'",
    ">{} echo A",
    "echo A >| {}",
    "echo A &> {}",
    "true 2> {}",
    ": > {}",
    "true && echo A | cat > {}",
    "{{ echo A; }} > {}",
    "for f in {}; do echo A > $f; done",
    'F={}; echo A > "${{F}}"',
    "echo $(echo A > {})",
    "echo `echo A > {}`",
    "cat <<END\n  `echo A > {}`\nEND",
    "cat <<END > {} | cat\nA\nEND",
    "env X=1 sh -ec 'echo A > {}'",
    "eval 'echo A > {}'",
    "bash <<'END'\necho A > {}\nEND",
    "echo A | tee {} >/dev/null",
    "echo A | dd of={} 2>/dev/null",
    "(cd /; true); echo A > \\\n {}",
    "mkdir -p sub && (cd sub && echo A > ../{})",
]


@needs_bash
def test_the_files_that_a_script_replaces_are_those_that_bash_replaces(tmp_path):
    choose = random.Random(7).choice
    pairs = [(choose(DISTRACTIONS), it) for it in WRITES * 2]
    pairs += [(it, choose(WRITES)) for it in DISTRACTIONS * 2]
    for number, (before, write) in enumerate(pairs):
        script = f"{before}\n{write.format('target')}\n{choose(DISTRACTIONS)}"
        (folder := tmp_path / str(number)).mkdir()
        subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True)
        parsed = parse(script)
        found = {
            os.path.normpath(it.located(f)) for it in parsed.commands for f in replaced_files(it)
        }
        assert parsed.understood, script
        assert found == {path.name for path in folder.iterdir() if path.is_file()} == {"target"}


@needs_bash
@pytest.mark.parametrize(
    "words",
    [
        r"""a\ b 'c d' "e \" \$ \x" $'f\n\'' g"h"'i' '' "" """,
        'x{a,b}y "{c,d}" {} "  " " $V " "a\nb"',
        "a\\\nb \\; \\* 12 -3 é=ü",
    ],
)
def test_words_come_out_as_bash_gives_them(words):
    script = f"V=value; printf '%s\\0' {words}"
    printed = subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout
    assert list(commands(script)[0].words[2:]) == printed.split("\0")[:-1]


@pytest.mark.parametrize(
    ("script", "exposure"),
    [
        ("cat f", Exposure.LINES),
        ("while read l; do echo $l; done < f", Exposure.PIECES),
        ("cat f | grep x | sort", Exposure.HITS),
        ("cat f | base64", Exposure.RESHAPED),
        ("cp f g; cat g", Exposure.LINES),
        ("export $(grep -v '^#' f | xargs) && make", Exposure.USED),
        ("source f; make", Exposure.USED),
        ("python report.py --data=f", Exposure.USED),
        ("python f", None),
        ("cat f > g", None),
        ("cat f | wc -l", None),
        ("grep -q x f && git add f", None),
    ],
)
def test_how_much_of_a_file_the_output_shows(script, exposure):
    assert shown_by(parse(script)).get("f") == exposure


@pytest.mark.parametrize(
    "script",
    [
        "echo 'open",
        "if true; then",
        "echo ${x:-`cat f`}",
        "ls\n\\cat f",
        "$(" * 5000,
        "a " * 600_000,
    ],
    ids=range(6),
)
def test_what_the_grammar_cannot_read_is_not_understood(script):
    assert not parse(script).understood


def test_no_text_makes_the_parser_fail():
    rng = random.Random(3)
    signs = [
        *"'\"`$(){}<>|&;\\\n\t #=é\0\ud800\U0010ffff",
        "<<",
        "E",
        "cat ",
        "sh -c ",
        "for ",
        "if ",
        " -",
    ]
    for _ in range(1500):
        script = "".join(rng.choices(signs, k=rng.randrange(1, 25)))
        parsed = parse(script, rng.random() < 0.2)
        assert all(isinstance(path, str) for path in shown_by(parsed))
        assert all(isinstance(path, str) for it in parsed.commands for path in replaced_files(it))


def test_the_parser_is_loaded_by_the_first_command():
    code = "import sys, ctxsieve.service; print('tree_sitter' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
