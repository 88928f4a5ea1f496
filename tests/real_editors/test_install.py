"""The extension installs its own sidecar, from wheels on disk in place of a registry."""

import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.cover.support import save
from tests.real_editors import vscode

WHEELS, UV = vscode.ROOT / ".tools" / "wheels", vscode.ROOT / ".tools" / "uv" / "bin" / "uv"
PYTHON = Path(sys.executable).resolve()


@pytest.fixture(params=["uv", "python"])
def env(request, home):
    env = vscode.environment(home)
    save(home / "bin/claude", '#!/bin/sh\necho "started with $*"\n', 0o755)
    if request.param == "python":
        (home / "bin/python3").symlink_to(PYTHON)
        return env | {"PIP_FIND_LINKS": str(WHEELS)}
    save(home / "bin/python3", "#!/bin/sh\nexit 1\n", 0o755)  # as one that is too old answers
    (home / "bin/uv").symlink_to(UV)
    # Ours stands in for the Python that uv would download.
    fetched = home / f"pythons/cpython-{platform.python_version()}-linux-{platform.machine()}-gnu"
    (fetched / "bin").mkdir(parents=True)
    (fetched / f"bin/python3.{sys.version_info.minor}").symlink_to(PYTHON)
    folders = {"UV_PYTHON_INSTALL_DIR": str(fetched.parent), "UV_FIND_LINKS": str(WHEELS)}
    return env | folders | {"UV_OFFLINE": "1", "UV_NO_CONFIG": "1"}


@pytest.fixture
def window(browser, workspace, env):
    save(workspace / "plan.md", "The launch is in March.\n")
    with vscode.code_server(env) as address, vscode.window(browser, address, workspace) as opened:
        yield opened


def test_its_own_sidecar_covers_an_agent_and_outlives_it(window, workspace, env):
    window.toast("is not installed").get_by_role("button", name="Install").click()
    expect(window.status).to_contain_text("installing")
    expect(window.status).not_to_contain_text("installing", timeout=600_000)
    expect(window.status).to_contain_text("not covered")
    window.menu(window.file("plan.md"), "Mark Private")
    window.toast("can still read").get_by_role("button", name="Cover Claude Code").click()
    expect(window.status).to_contain_text("protected")
    window.command("Terminal: Create New Terminal")
    expect(window.terminal).to_contain_text(re.compile(r"[$#]"))
    window.type_in_terminal("ctxsieve status")
    expect(window.terminal).to_contain_text(re.compile(r"claude\s+protected"))

    window.page.goto("about:blank")
    vscode.manage_extensions(env, "--uninstall-extension", "ctxsieve.ctxsieve")
    typed = ["bash", "--norc", "-c", ". ~/.bashrc; claude"]
    assert "--mcp-config" in subprocess.check_output(typed, cwd=workspace, env=env, text=True)
