import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.isolation import require_only_loopback

INSTALLED = Path(__file__).parents[2] / ".tools" / "agents" / "node_modules" / ".bin"
QUIET = {
    "DISABLE_TELEMETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "npm_config_offline": "true",
}


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    installed = all((INSTALLED / name).exists() for name in ("claude", "codex", "opencode"))
    require_only_loopback("test-agents", installed)


@pytest.fixture
def environ(home, workspace):
    """Nothing of this machine's: the fresh agents come first on PATH, and HOME is new."""
    tools = home / "bin"
    tools.mkdir()
    (tools / "node").symlink_to(shutil.which("node"))
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(
        ["git", "remote", "add", "origin", "git@example.com:acme/skunkworks.git"], check=True
    )
    folders = [INSTALLED, tools, Path(sys.executable).parent, "/usr/bin", "/bin"]
    kept = {name: os.environ[name] for name in ("HOME", "CTXSIEVE_HOME", "CTXSIEVE_OFFLINE")}
    return kept | QUIET | {"PATH": os.pathsep.join(map(str, folders))}
