"""Runs an agent that a launcher was asked for, as the user had asked for the agent itself."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from ctxsieve.agents.agent import Agent
from ctxsieve.agents.launch import OWN_COMMAND, direct_to_loopback, take_option
from ctxsieve.agents.registry import AGENTS
from ctxsieve.cli.commands.proxy import say
from ctxsieve.cover.address import port_of, saved_address
from ctxsieve.cover.record import load_record
from ctxsieve.cover.status import agent_status
from ctxsieve.errors import ConfigError
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.process import supervise
from ctxsieve.proxy.running import AgentCommand, run
from ctxsieve.proxy.summary import summary
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.folders import ROOT_SIGNS, find_root, state_folder

_START_SECONDS = 60


def run_launched(name: str, program: list[str], arguments: list[str], for_editor: bool) -> int:
    """Gives the agent's exit code, as `supervise` does."""
    agent, root = AGENTS[name], find_root(Path.cwd())
    if agent.launch is None:
        return _run_with_address(agent, [*program, *arguments], Workspace((root,), os.environ))
    # Such an extension keeps one process for all projects, and starts it wherever the editor is.
    roams = bool(for_editor and agent.extension and agent.extension.program)
    if roams and not any((root / sign).exists() for sign in ROOT_SIGNS):
        root = state_folder(os.environ)
    notices: deque[str] = deque(maxlen=100)  # they wait, because the agent owns the screen
    command = AgentCommand(program, arguments, name=name, roams=roams)
    code, metrics = asyncio.run(run(open_engine([root]), command, say, notices.append))
    closing = summary(metrics) if sys.stderr.isatty() else []
    for line in [*list(dict.fromkeys(notices))[-5:], *closing]:
        say(line)
    return code


def _run_with_address(agent: Agent, command: list[str], workspace: Workspace) -> int:
    """What cannot be redirected still runs, as `protect` said it would, but not in silence."""
    status = agent_status(agent, workspace, load_record(workspace.home))
    options = agent.base_urls.overriding_options if agent.base_urls else ()
    warnings = [
        f"warning: with {option}, {agent.name} may not be covered"
        for option in options
        if take_option(command[1:], option)[0]
    ]
    if status.level == "not covered":
        warnings = [f"warning: {agent.name} is not covered. {' '.join(status.notes)}"]
    address = saved_address(workspace.home)
    if address is None:
        raise ConfigError(f"its address is gone. Run `ctxsieve protect {agent.name}`")
    serve = [*OWN_COMMAND, "address", "--serve", str(workspace.roots[0])]
    with subprocess.Popen(
        serve,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C is for the agent
    ) as server:
        assert server.stdout and server.stderr
        server.stdout.readline()  # our folder is announced
        if not _comes_up(address, server):
            server.kill()
            raise ConfigError(f"its address is not served. {server.stderr.read().decode()}".strip())
        for line in warnings:
            say(line)
        code = asyncio.run(supervise(command, {**os.environ, **direct_to_loopback(os.environ)}))
        notices = server.communicate()[1].decode(errors="replace").splitlines()[-5:]
    # Again, since the agent may have cleared the screen.
    for line in [*notices, *(warnings if sys.stderr.isatty() else [])]:
        say(line.removeprefix("ctxsieve: "))
    return code


def _comes_up(address: str, server: "subprocess.Popen[bytes]") -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port_of(address))):
            return True
        time.sleep(0.05)
    return False
