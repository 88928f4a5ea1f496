import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest
from pydantic import BaseModel

from ctxsieve import __version__
from ctxsieve.cli import main
from ctxsieve.lsp.messages import MAX_DEPTH, MAX_VALUES
from ctxsieve.workspace.settings import Settings
from ctxsieve_protocol import ErrorCode
from ctxsieve_protocol.framing import MAX_MESSAGE_BYTES

ROOT = Path(__file__).parents[2]
PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
LINKING = [
    *ROOT.glob("docs/*.md"),
    *ROOT.glob("editor-ext/walkthrough/*.md"),
    *(ROOT / folder / "README.md" for folder in (".", "client-ts", "editor-ext")),
    ROOT / "protocol" / "reference.md",
]
EXAMPLES = [
    pytest.param(code, id=f"{name}-{number}")
    for name, page in PAGES.items()
    for number, code in enumerate(re.findall(r"(?ms)^```python\n(.*?)^```", page), 1)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_python_examples_run(workspace, code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_rpc_guide_has_every_error_code_and_limit():
    page = PAGES["rpc.md"]
    assert all(f"| {code.value} | `{code.name}` |" in page for code in ErrorCode)
    for limit in (f"{MAX_MESSAGE_BYTES >> 20} MiB", f"{MAX_DEPTH} levels", f"{MAX_VALUES:,}"):
        assert f"| {limit} |" in page


def test_the_command_list_is_complete():
    listed = set(re.findall(r"(?m)^\| `(\w+)", PAGES["cli.md"]))
    assert listed == set(main.list_commands(click.Context(main)))


def prose(path):
    return re.sub(r"(?ms)^```.*?^```", "", path.read_text(encoding="utf-8"))


def anchors(path):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(path))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_and_picture_leads_somewhere():
    broken = []
    for page in LINKING:
        for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {name}#{anchor}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(re.findall(r"\(docs/([\w-]+\.md)", PAGES["README.md"])) == {*PAGES} - {"README.md"}


def test_the_settings_page_has_every_key():
    keys = set()
    for row in re.findall(r"(?m)^\| (`[a-z].*?) \|", PAGES["settings.md"]):
        first, *others = re.findall(r"`(.*?)`", row)
        keys |= {first, *(first.rpartition(".")[0] + other for other in others)}
    for name, default in Settings():
        if isinstance(default, BaseModel):
            assert {f"{name}.{key}" for key, _ in default} <= keys
        else:
            assert name in {key.partition(".")[0] for key in keys}


def test_the_settings_in_examples_are_valid():
    pages = "\n".join(PAGES.values())
    blocks = [tomllib.loads(it) for it in re.findall(r"(?ms)^```toml\n(.*?)^```", pages)]
    ours = [block for block in blocks if "language-server" not in block]  # that one is Helix's
    assert len(ours) > 5
    for block in ours:
        Settings.model_validate(block)


def test_the_flags_in_examples_exist():
    context = click.Context(main)
    lines = re.findall(r"(?m)(?:^|[$|] |`)ctxsieve ([a-z][^`#|\n]*)", "\n".join(PAGES.values()))
    assert len(lines) > 50
    for line in lines:
        command, words = main, line.split(" -- ")[0].split()
        while words and isinstance(command, click.Group) and command.get_command(context, words[0]):
            command = command.get_command(context, words.pop(0))
        known = {flag for it in command.get_params(context) for flag in it.opts}
        assert {word for word in words if re.fullmatch(r"--[a-z-]+", word)} <= known, line


def test_the_code_map_follows_the_layers():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    depth = {name: n for n, layer in enumerate(layers) for name in layer.split(" | ")}
    table = PAGES["architecture.md"].split("## Code map")[1].split("\n## ")[0]
    mapped = re.findall(r"`(\w+)(?:/|\.py)`", " ".join(re.findall(r"(?m)^\| (`.*?) \|", table)))
    assert sorted(mapped) == sorted(depth)
    assert mapped == sorted(mapped, key=depth.get)


@pytest.mark.parametrize("package", ["client-ts", "editor-ext"])
def test_the_npm_packages_have_the_sidecars_version(package):
    for name in ("package.json", "package-lock.json"):
        assert json.loads((ROOT / package / name).read_bytes())["version"] == __version__
