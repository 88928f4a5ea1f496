import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from ctxsieve.cli import main
from ctxsieve.lsp.messages import MAX_DEPTH, MAX_VALUES
from ctxsieve_protocol import ErrorCode
from ctxsieve_protocol.framing import MAX_MESSAGE_BYTES

ROOT = Path(__file__).parents[2]
PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLES = [
    pytest.param(code, id=f"{name}-{number}")
    for name, page in PAGES.items()
    for number, code in enumerate(re.findall(r"(?ms)^```python\n(.*?)^```", page), 1)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_python_examples_run(workspace, code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_harness_guide_has_every_error_code_and_limit():
    page = PAGES["harness.md"]
    assert all(f"| {code.value} | `{code.name}` |" in page for code in ErrorCode)
    for limit in (f"{MAX_MESSAGE_BYTES >> 20} MiB", f"{MAX_DEPTH} levels", f"{MAX_VALUES:,}"):
        assert f"| {limit} |" in page


def test_the_command_list_is_complete():
    listed = set(re.findall(r"(?m)^\| `(\w+)", PAGES["cli.md"]))
    assert listed == set(main.list_commands(click.Context(main)))
