import json
import os
import re
import secrets
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import CTXSIEVE, run_cli

pytestmark = pytest.mark.usefixtures("workspace")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and sh")


def python(script, *options, **keywords):
    return run_cli("exec", *options, "--", sys.executable, "-c", script, **keywords)


def test_output_is_redacted_shortened_and_recallable_and_the_exit_code_kept():
    token = "ghp_" + secrets.token_hex(18)
    script = (
        "import sys\n"
        "for n in range(3000): print('served order', n, flush=True)\n"
        "print('ERROR bad token', input(), file=sys.stderr)\n"
        "sys.exit(3)"
    )
    done = python(script, stdin=token)
    assert done.returncode == 3 and len(done.stdout) < 1000
    assert "ERROR bad token __SIEVE_" in done.stdout and token not in done.stdout + done.stderr
    handle = re.search(r"recall (\w+)\]", done.stdout)[1]
    recalled = run_cli("recall", handle, "--start", 1500, "--end", 1500)
    assert recalled.stdout.strip() == "served order 1499"
    assert "; ask for page 3" in run_cli("recall", handle, "--budget", 500, "--page", 2).stdout


@posix
def test_one_argument_is_a_shell_line_and_a_background_process_is_not_waited_for():
    done = run_cli("exec", "--json", "--", "sleep 100 & echo $! > pid; echo hi | tr h H; exit 4")
    os.kill(int(Path("pid").read_text()), signal.SIGKILL)
    result = json.loads(done.stdout)
    assert (result["text"], result["exitCode"], done.returncode) == ("Hi\n", 4, 4)


def test_a_missing_program():
    done = run_cli("exec", "no-such-program", "--flag")
    assert (done.returncode, done.stdout) == (127, "no-such-program: command not found\n")


def test_broken_privacy_settings_stop_the_command_before_it_runs():
    Path(".ctxsieve.toml").write_text("[privacy")
    done = python("open('ran', 'w')")
    assert done.returncode == 2 and ".ctxsieve.toml" in done.stderr and not Path("ran").exists()


@posix
def test_a_signal_reaches_the_command_whose_output_and_death_are_passed_on():
    script = "echo so far; kill -TERM $PPID; exec sleep 100"
    done = subprocess.run([*CTXSIEVE, "exec", "sh", "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (-signal.SIGTERM, b"so far\n")
