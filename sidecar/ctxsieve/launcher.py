"""What a launcher runs in place of an agent: the agent through ctxsieve, or the reason why not."""

import shlex
import sys
from pathlib import Path
from typing import NoReturn

from ctxsieve.cover.programs import become, end_like, read_spec, split_command
from ctxsieve.errors import NotFoundError, SieveError, log, log_internal


def launch(spec_file: Path, arguments: list[str]) -> NoReturn:
    try:
        spec = read_spec(spec_file)
    except (OSError, ValueError):
        log(f"{spec_file} cannot be read. Run `ctxsieve protect` again, or `ctxsieve unprotect`")
        sys.exit(127)
    agent = spec["agent"]
    try:
        program, arguments = split_command(spec, arguments)
    except NotFoundError as error:
        log(f"{agent} was not started: {error}")
        sys.exit(127)
    try:
        if arguments and arguments[0] in spec["direct"]:
            become([*program, *arguments])
        from ctxsieve.cli.launched import run_launched

        end_like(run_launched(agent, program, arguments, for_editor=bool(spec.get("editor"))))
    except SieveError as error:
        cause = str(error)
    except ImportError as error:
        cause = f"ctxsieve is broken, as {error.name} cannot be loaded. Install it again"
    except Exception as error:
        cause = log_internal(error)
    log(f"{agent} was not started: {cause}")
    log(f"to run it this once without cover, start {shlex.join(program)}")
    log(f"to go without ctxsieve, run `ctxsieve unprotect {agent}`, or {spec['undo']}")
    sys.exit(2)
