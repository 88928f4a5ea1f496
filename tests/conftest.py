import os
import signal

import pytest
from hypothesis import settings

from tests.support import sidecar

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

# A shell's background job ignores Ctrl-C, and so would every process that a test interrupts.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

KEPT_VARIABLES = ("PATH", "LANG", "TMPDIR", "PYTEST_", "CTXSIEVE_TEST_")
KEPT_VARIABLES += ("COMSPEC", "SYSTEMROOT", "TEMP", "WINE")  # Windows does not work without


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test, and each process it starts, gets an empty home and a bare environment."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("CTXSIEVE_HOME", str(folder / "state"))
    monkeypatch.setenv("CTXSIEVE_OFFLINE", "1")
    return folder


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty project, which is also the current folder."""
    root = tmp_path / "project"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def server(workspace):
    with sidecar(workspace) as started:
        yield started
