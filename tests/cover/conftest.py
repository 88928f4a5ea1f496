import os
import shutil

import pytest

from tests.inprocess import InProcess


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """All that is on PATH, so that no test finds an agent of this machine."""
    folder = tmp_path / "programs"
    folder.mkdir()
    for name in ("sh", "bash", "cat"):
        if found := shutil.which(name):
            (folder / name).symlink_to(found)
    monkeypatch.setenv("PATH", str(folder))
    return folder


class Cover:
    def __init__(self, workspace):
        self.call = InProcess(workspace).call

    def protect(self, *agents, **params):
        return self.call("ctxsieve/agents/protect", agents=list(agents), **params)

    def unprotect(self, *agents):
        return self.call("ctxsieve/agents/unprotect", agents=list(agents))

    def status(self, name):
        return next(
            it for it in self.call("ctxsieve/agents/status")["agents"] if it["name"] == name
        )


@pytest.fixture
def cover(workspace):
    if os.name == "nt":
        pytest.skip("these use a POSIX shell")
    return Cover(workspace)
