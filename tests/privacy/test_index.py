"""The index on disk: many files, tables, encodings, its limits, and several processes."""

import csv
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from threading import Event

import pytest
from filelock import FileLock

from ctxsieve.cancel import cancellable
from ctxsieve.errors import CancelledError, LimitError
from ctxsieve.hooks import answers
from ctxsieve.privacy.index import content, indexer, reading, segment, survey
from ctxsieve_protocol.base import NoParams
from ctxsieve_protocol.privacy import LIST_RULES
from tests.fakes import fake_secret, noise
from tests.support import sidecar

LAUNCH = "The Kestrel launch moves to the ninth of March, ahead of the merger."
COLUMNS = ("id", "name", "email", "account", "status")


def word(number):
    choices = random.Random(number)
    return "".join(choices.choice("bdfgklmnprst") + choices.choice("aeiou") for _ in range(4))


def note(number):
    return f"Meeting with {word(number)} about the {word(number + 10**6)} takeover"


def person(number):
    first, last = word(number), word(number + 10**6)
    name, account = f"{first} {last}".title(), f"AC{random.Random(number).getrandbits(40):013}"
    return number, name, f"{first}.{last}@brightwater.lan", account, "active"


def save_table(path, rows):
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file).writerows([COLUMNS, *rows])
    elif path.suffix == ".json":
        path.write_text(json.dumps([dict(zip(COLUMNS, row, strict=True)) for row in rows]))
    else:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(f"CREATE TABLE people {COLUMNS}")
            database.executemany("INSERT INTO people VALUES (?, ?, ?, ?, ?)", rows)


def index_files(project, pattern="*"):
    return sorted((project.service.store.folder / "index").glob(f"*/{pattern}"))


def test_the_last_of_many_files_is_covered_and_so_is_a_change_to_one(project):
    for number in range(600):
        project.write(f"notes/d{number}.md", f"{note(number)}\n")
    assert not project.register("notes/").alerts
    command = "find notes -name 'd59[89].md' | xargs cat"
    assert word(599) not in project.result(f"{note(598)}\n{note(599)}", "Bash", command=command)
    assert word(598) not in project.redact(f"I read: {note(598)}")
    assert project.redact(note(600)) == note(600)
    project.write("notes/d300.md", LAUNCH)
    project.write("notes/new/deep/a.md", note(600))
    assert "Kestrel" not in project.redact(LAUNCH)
    assert word(600) not in project.redact(note(600))


@pytest.mark.parametrize("name", ["people.csv", "people.json", "people.db"])
def test_rows_and_distinctive_cells_of_a_table(project, name):
    rows = [person(number) for number in range(100)]
    save_table(project.root / name, rows)
    project.register(name)
    _, full_name, email, account, _ = row = rows[93]
    record = dict(zip(COLUMNS, row, strict=True))
    expanded = "\n".join(f"{column:8}| {cell}" for column, cell in record.items())
    for shown in (repr(row), json.dumps(record, indent=2), expanded, " | ".join(map(str, row))):
        redacted = project.redact(shown)
        assert not [cell for cell in (full_name, email, account) if cell in redacted]
    for cell in (email, account):
        assert cell not in project.redact(f"No reply from {cell}, again")
    public = f"id,name,email,account,status\n3 active users, one is {person(100)[2]}"
    assert project.redact(public) == public


def test_any_stretch_of_a_long_line_is_found_across_blocks_and_pieces(project, monkeypatch):
    monkeypatch.setattr(reading, "_BLOCK", 3000)
    monkeypatch.setattr(content, "_PIECE", 500)
    lines = [[word(100 * line + number) for number in range(30)] for line in range(40)]
    project.write("book.txt", "\n".join(map(" ".join, lines)))
    project.register("book.txt")
    choices = random.Random(0)
    for _ in range(40):
        start, padding = choices.randrange(24), "and so on, " * choices.randrange(90)
        quoted = choices.choice(lines)[start : start + 6]
        redacted = project.redact(f"{padding}\n{choices.choice([' ', ', ', '_']).join(quoted)}\n")
        assert redacted.startswith(padding) and not [it for it in quoted if it in redacted]


def test_a_program_that_had_a_large_table_shows_none_of_its_cells(project):
    rows = [(*person(number)[:4], "x" * 500) for number in range(2200)]
    save_table(project.root / "people.csv", rows)
    project.register("people.csv")
    output = f"Loaded the table\nBest paid: {rows[-1][1]}\n"
    redacted = project.result(output, "Bash", command="python report.py people.csv")
    assert redacted.startswith("Loaded the table\nBest paid: __SIEVE_private_value_")


@pytest.mark.parametrize(
    ("encoding", "line"),
    [
        ("cp1251", "Секретный план продажи компании"),
        ("shift_jis", "来月の買収は極秘です"),
        ("cp1252", "Réunion à Besançon, dès février, avec Kestrel"),
        ("cp1250", "Zażółć gęślą jaźń przed fuzją"),
        ("utf-16-le", LAUNCH),
    ],
)
def test_a_file_in_another_encoding(project, encoding, line):
    project.write("plan.txt", f"{line}\r\n".encode(encoding))
    project.register("plan.txt")
    assert project.redact(line).startswith("[ctxsieve: withheld")


def test_a_legacy_file_as_a_tool_garbles_it(project):
    data = "Réunion à Besançon, dès février, avec Kestrel\n".encode("cp1252")
    project.write("plan.txt", data)
    project.register("plan.txt")
    assert "Kestrel" not in project.redact(data.decode(errors="replace"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("wrap", [str, json.dumps])
def test_wide_text_inside_a_result_is_seen_through(project, encoding, wrap):
    project.write("plan.md", LAUNCH)
    project.register("plan.md")
    log = f"build started\r\ntoken {fake_secret()}\r\n{LAUNCH}\r\nbuild ended\r\n"
    output = wrap(log.encode(encoding).decode(errors="replace"))
    redacted = project.result(output, "Bash", command="cat build.log")
    read = (json.loads(redacted) if wrap is json.dumps else redacted).replace("\0", "")
    assert fake_secret()[-12:] not in read and "Kestrel" not in read
    assert "build started" in read and "build ended" in read


def test_env_files_deep_down_and_by_the_hundred(project):
    for number in range(210):
        project.write(f"apps/{number}/a/b/.env", f"LEDGER={word(number)}-7.brightwater.lan\n")
    assert project.redact(f"{word(99)}-7.brightwater.lan").startswith("__SIEVE_variable_")


def test_a_later_process_reads_only_what_has_changed(project, monkeypatch):
    for name, text in (("a.md", LAUNCH), ("b.md", note(1))):
        os.utime(project.write(f"notes/{name}", text), (1e9, 1e9))
    project.register("notes/")
    project.write("notes/b.md", note(2))
    project.restart()
    read, units_of = [], indexer.units_of
    monkeypatch.setattr(indexer, "units_of", lambda *a, **k: read.append(a[0]) or units_of(*a, **k))
    for text in (LAUNCH, note(1), note(2)):
        assert "withheld" in project.redact(text)
    assert read == [note(2)]


def test_two_processes_take_turns_to_change_segments_that_both_have_mapped(project, monkeypatch):
    monkeypatch.setattr(segment, "_MAPPED", 16)
    project.register("notes/", "plan.md")
    project.write("plan.md", LAUNCH)
    both = [project, type(project)(project.root)]
    for number in range(4):
        project.write(f"notes/{number}.md", note(number))
        for process in both[:: -1 if number % 2 else 1]:
            assert "withheld" in process.redact(note(number))
    project.write(".ctxsieveignore", "notes/\n")
    for process in both:
        assert process.redact(LAUNCH) == LAUNCH and "withheld" in process.redact(note(0))


def test_the_index_holds_no_text_and_empties_with_the_rule(project):
    project.write("plan.md", LAUNCH)
    project.register("plan.md")
    assert index_files(project, "*.segment")
    assert not [path for path in index_files(project) if b"Kestrel" in path.read_bytes()]
    project.write(".ctxsieveignore", "")
    project.restart()
    assert project.redact(LAUNCH) == LAUNCH
    assert not index_files(project, "*.segment")


@pytest.mark.parametrize("pattern", ["*.segment", "files.json"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-70] + bytes(70)])
def test_a_damaged_index_is_built_anew(project, pattern, damage):
    os.utime(project.write("plan.md", LAUNCH), (1e9, 1e9))
    project.register("plan.md")
    [path] = index_files(project, pattern)
    path.write_bytes(damage(path.read_bytes()))
    project.restart()
    assert "Kestrel" not in project.redact(LAUNCH)


def test_a_request_is_refused_while_another_process_keeps_indexing(project, monkeypatch):
    project.write("plan.md", note(1))
    project.register("plan.md")
    project.write("plan.md", LAUNCH)
    monkeypatch.setattr(indexer, "_PATIENCE", 0)
    lock = FileLock(index_files(project, "files.json")[0].with_name("lock"))
    with lock, pytest.raises(LimitError, match="still indexing"):
        project.redact(LAUNCH)
    assert "Kestrel" not in project.redact(LAUNCH)


def test_a_request_is_refused_until_the_search_is_done(project, monkeypatch):
    project.write("a/b/.env", "LEDGER=ledger-7.brightwater.lan\n")
    with monkeypatch.context() as patch, pytest.raises(LimitError, match="nothing is sent"):
        patch.setattr(survey, "_PATIENCE", -1)
        project.redact("ledger-7.brightwater.lan")
    assert "brightwater" not in project.redact("ledger-7.brightwater.lan")


def test_an_editor_is_shown_the_progress(project):
    project.write("plan.md", LAUNCH)
    project.write(".ctxsieveignore", "plan.md\n")
    script = (
        "from ctxsieve.privacy.index import progress; progress._QUIET_SECONDS = 0; "
        "from ctxsieve.__main__ import main; main()"
    )
    command, window = [sys.executable, "-c", script, "serve"], {"workDoneProgress": True}
    with sidecar(project.root, command=command, capabilities={"window": window}) as server:
        server.call("ctxsieve/text/redact", text=LAUNCH)
        token = server.wait_for("window/workDoneProgress/create")["token"]
        server.wait_for("$/progress", lambda it: it["value"].get("percentage") == 100)
        ended = server.wait_for("$/progress", lambda it: it["value"]["kind"] == "end")
    assert ended["token"] == token


def test_cancelled_indexing_goes_on_where_it_stopped(project, monkeypatch):
    monkeypatch.setattr(reading, "_BLOCK", 1000)
    os.utime(project.write("log.txt", "\n".join(map(note, range(100)))), (1e9, 1e9))
    project.write(".ctxsieveignore", "log.txt\n")
    read, units_of, cancelled = [], indexer.units_of, Event()

    def cancelling(text, *arguments, **form):
        read.append(text)
        cancelled.set()
        return units_of(text, *arguments, **form)

    monkeypatch.setattr(indexer, "units_of", cancelling)
    with cancellable(cancelled), pytest.raises(CancelledError):
        project.redact("text")
    project.restart()
    assert not [number for number in range(100) if word(number) in project.redact(note(number))]
    assert len(read) == len(set(read)) > 2


def test_a_hook_says_no_while_the_index_is_not_ready(project, monkeypatch):
    project.write("plan.md", note(1))
    project.register("plan.md")
    project.write("plan.md", LAUNCH)
    monkeypatch.setattr(answers, "_PATIENCE", 0)
    payload = json.dumps({"hook_event_name": "beforeSubmitPrompt", "prompt": "Hello"}).encode()
    service = project.service
    with FileLock(index_files(project, "files.json")[0].with_name("lock")):
        answer = answers.answer(
            "cursor", payload, project.root, service.workspace.home, lambda _: service.guard
        )
    assert "still being indexed" in json.dumps(answer)


def test_the_index_of_a_workspace_goes_only_with_its_folder(project):
    project.write("gone/plan.md", LAUNCH)
    gone = type(project)(project.root / "gone")
    gone.register("plan.md")
    indexer.drop_abandoned(project.service.store, before=time.time() + 9)
    assert index_files(project)
    shutil.rmtree(gone.root)
    indexer.drop_abandoned(project.service.store, before=time.time() + 9)
    assert not index_files(project)


def test_past_versions_from_before_the_index_on_disk_stay_covered(project):
    memory = project.service.guard.memory
    project.write(".ctxsieveignore", "notes/\n")
    project.write("notes/plan.md", note(3))
    for version, line in enumerate((LAUNCH, note(1))):
        memory.note_versions([("notes/plan.md", str(version), [line])])
    memory.note_versions([("notes/deleted.md", "0", [note(2)])])
    for line in (LAUNCH, note(1), note(2), note(3)):
        assert "withheld" in project.redact(line)


def test_past_the_limits_a_command_that_names_the_file_is_withheld(project, monkeypatch):
    monkeypatch.setattr(indexer, "LARGEST_TEXT", 1 << 20)
    project.write("data/dump.sql", "x" * (2 << 20))
    project.write("data/scan.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(99))
    project.write("data/plan.md", LAUNCH)
    [alert] = project.register("data/").alerts
    assert "data/dump.sql is over the limit" in alert.message
    index = project.service.call(LIST_RULES, NoParams()).index
    assert (index.files, index.bytes) == (1, len(LAUNCH))
    assert [(gap.path, gap.code) for gap in index.gaps] == [
        ("data/dump.sql", "too-large"),
        ("data/scan.png", "binary"),
    ]
    assert "Kestrel" not in project.redact(LAUNCH)
    assert "withheld" in project.result("row 9", "Bash", command="./load data/dump.sql")


def test_an_unreadable_private_folder_is_reported(project, monkeypatch):
    project.write("notes/hr/pay.md", LAUNCH)
    scandir = os.scandir

    def denied(path):  # modes do not stop root
        if str(path).endswith("notes/hr"):
            raise PermissionError
        return scandir(path)

    monkeypatch.setattr(os, "scandir", denied)
    [alert] = project.register("notes/").alerts
    assert "notes/hr cannot be read" in alert.message


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipes_hang_nothing(project):
    project.write("notes/plan.md", LAUNCH)
    for name in (".cursorignore", ".env", "notes/pipe"):
        os.mkfifo(project.root / name)
    [alert] = project.register("notes/").alerts
    assert ".cursorignore cannot be read" in alert.message
    assert "Kestrel" not in project.redact(LAUNCH)


def test_an_env_file_alone_needs_no_index(project):
    project.write(".env", f"KEY={noise(20)}\n")
    script = (
        "import sys, pathlib; from ctxsieve.service import Service; "
        "guard = Service([pathlib.Path.cwd()]).guard; "
        "print(guard.redact(sys.argv[1]).text, 'numpy' in sys.modules)"
    )
    command = [sys.executable, "-c", script, noise(20)]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert done.stdout.startswith("__SIEVE_") and done.stdout.endswith(" False\n")
