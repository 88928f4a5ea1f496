import json
import subprocess
from pathlib import Path

import pytest

from tests.support import run_cli

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a checkout")
def test_nothing_that_is_committed_looks_like_a_credential():
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, check=True)
    committed = {Path(name) for name in listed.stdout.decode().split("\0")}
    report = json.loads(run_cli("scan", "--json", cwd=ROOT).stdout)
    assert report["files"] > 100
    assert [
        it for it in report["findings"] + report["private"] if Path(it["path"]) in committed
    ] == []
