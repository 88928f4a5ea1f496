"""Headless Neovim, set up exactly as the manual says. It counts columns in UTF-8."""

import json
import re
import subprocess
from pathlib import Path

from tests.fakes import fake_secret
from tests.real_editors.vscode import EDITORS, PROGRAM, ROOT, TIMEOUT, environment


def test_neovim(workspace, home):
    manual = (ROOT / "docs" / "other-editors.md").read_text()
    (home / "init.lua").write_text(re.search(r"```lua\n(.*?)```", manual, re.DOTALL)[1])
    (workspace / "app.py").write_bytes("# é\f\u2028\r\nname = '😀 '\r\n".encode())
    token = fake_secret()
    subprocess.run(
        [
            EDITORS / "bin/nvim",
            "--headless",
            "-u",
            home / "init.lua",
            "app.py",
            "-l",
            Path(__file__).with_name("neovim.lua"),
            token,
        ],
        env=environment(home, PROGRAM),
        check=True,
        timeout=TIMEOUT * 2,
    )
    seen = json.loads((workspace / "seen.json").read_text())
    assert seen["encoding"] == "utf-8"
    assert seen["underlined"] == [token]
    assert re.fullmatch(r"file: ~\d+ tokens · [~<]\$0\.0\d+", seen["hint"])
    assert "Allow this github-token: let agents see it" in seen["actions"]
    assert "app.py in .ctxsieveignore" in seen["private"]
    assert "app.py" in (workspace / ".ctxsieveignore").read_text()
