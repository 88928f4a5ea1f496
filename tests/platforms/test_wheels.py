"""A plain `pip install` needs no compiler: the newest release that it may take has a wheel."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = ROOT / ".tools/uv/bin/uv"
ENVIRON = dict(os.environ)  # with the way to the registry, which a test's own environment lacks
OLDEST_MACOS = {"3.11": "13.0", "3.12": "13.0", "3.13": "13.0", "3.14": "13.0", "3.15": "15.0"}
PLATFORMS = [
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-msvc",
    "aarch64-manylinux_2_28",
    "x86_64-manylinux_2_28",
]


def resolve(python, platform, *arguments):
    target = ["--python-version", python, "--python-platform", platform, "--python", sys.executable]
    done = subprocess.run(
        [UV, "pip", "compile", "--quiet", "--no-header", "--no-annotate", *target, *arguments],
        cwd=ROOT,
        env=ENVIRON | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS[python]},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("python", OLDEST_MACOS)
def test_every_dependency_comes_as_a_wheel(python, platform):
    package = ["pyproject.toml", "--all-extras"]
    wheels = resolve(python, platform, *package, "--only-binary", ":all:")
    assert resolve(python, platform, *package) == wheels


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_versions_that_the_tests_run_on_can_be_had_everywhere(platform):
    pinned = ["pyproject.toml", "--all-extras", "--constraint", "constraints.txt"]
    assert "pygls==3.0.0" in resolve("3.11", platform, *pinned, "--only-binary", ":all:")
