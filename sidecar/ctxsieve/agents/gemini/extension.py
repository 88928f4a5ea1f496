"""Gives Gemini CLI our MCP server, as an extension that is there for as long as a run lasts.

It has no option for a server, and takes a further settings file only if root owns it. The manifest
is made of variables, so that all runs share it and a start without ctxsieve gets no server.
"""

import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ctxsieve import __version__
from ctxsieve.agents.gemini.settings import config_folder
from ctxsieve.agents.launch import LaunchContext
from ctxsieve.workspace.busy import replace_file

_RUN = "run-"  # a file for each run, which names that run's scratch folder


def install(context: LaunchContext) -> tuple[dict[str, str], Callable[[], None]]:
    """The variables that switch it on, and how to take it away again."""
    folder = config_folder(context.environ) / "extensions" / "ctxsieve"
    words = {f"_SIEVE_MCP_{index}": word for index, word in enumerate(context.mcp_command)}
    program, *arguments = (f"${{{name}:-}}" for name in words)
    passed = {name: f"${{{name}:-}}" for name in ("CTXSIEVE_HOME", "CTXSIEVE_OFFLINE")}
    server = {"command": program, "args": arguments, "env": passed}
    manifest = {"name": "ctxsieve", "version": __version__, "mcpServers": {"ctxsieve": server}}
    marker, draft = folder / f"{_RUN}{context.scratch.name}", folder / context.scratch.name
    folder.mkdir(parents=True, exist_ok=True)
    marker.write_bytes(bytes(context.scratch))
    draft.write_text(json.dumps(manifest))
    replace_file(draft, folder / "gemini-extension.json")

    def remove() -> None:
        with suppress(OSError):
            marker.unlink()
            if not any(map(_is_running, folder.glob(f"{_RUN}*"))):
                shutil.rmtree(folder)

    return words | context.mcp_environ, remove


def _is_running(marker: Path) -> bool:
    return Path(marker.read_bytes().decode(errors="surrogateescape")).exists()
