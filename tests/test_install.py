"""Installed outside the checkout, the package has all it needs. Only its dependencies are lent."""

import json
import shutil
import site
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CLIENT = """
import ctxsieve.client, ctxsieve_protocol
with ctxsieve.client.Client() as sieve:
    print(sieve.recall(handle=input()).text, ctxsieve.__file__, ctxsieve_protocol.__file__)
"""


def run(*command, stdin="", cwd=None):
    done = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(source):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=source)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for step in (["init"], ["add", "."], [*identity, "commit", "--message", "all"]):
        run("git", *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_bundles_and_recalls(tmp_path, workspace, package):
    source, venv = tmp_path / "source", tmp_path / "venv"
    for name in ("sidecar", "protocol"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "venv", venv, *["--without-pip"] * bool(find_spec("pip")))
    paths = sysconfig.get_paths("venv", vars={"base": venv, "platbase": venv})
    # A folder named in a .pth file is searched, but its editable installs are not.
    Path(paths["purelib"], "lent.pth").write_text("\n".join(site.getsitepackages()))
    python, ctxsieve = (Path(paths["scripts"], name) for name in ("python", "ctxsieve"))
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed")
    run(python, "-m", "pip", "install", "--no-compile", *offline, package(source))

    log = "".join(f"tests/test_a.py::test_case_{n} PASSED\n" for n in range(500))
    call = {"id": "1", "function": {"name": "bash", "arguments": '{"command": "pytest -v"}'}}
    messages = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": log},
    ]
    report = json.loads(run(ctxsieve, "bundle", "--json", stdin=json.dumps(messages)))["report"]
    printed = run(python, "-c", CLIENT, stdin=report["cuts"][0]["handle"])
    assert printed.startswith(log)
    assert printed.count(str(venv)) == 2
