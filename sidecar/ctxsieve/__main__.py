"""Launchers and hooks are run often and must be quick, so they do not load the command line."""

import sys
from io import TextIOWrapper
from pathlib import Path

from ctxsieve.cover.places import spec_of


def main() -> None:
    # Into a pipe Windows writes its legacy code page, but editors and agents read UTF-8.
    for stream in (sys.stdout, sys.stderr) if sys.platform == "win32" else ():
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    arguments = sys.argv[1:]
    if (spec := spec_of(Path(sys.argv[0]))).exists():  # Windows: a copy of our command, renamed
        arguments = ["launch", str(spec), *arguments]
    if arguments[:1] == ["hook"] and len(arguments) == 3:
        from ctxsieve.hooks.client import ask

        sys.exit(ask(Path(arguments[1]), arguments[2]))
    if arguments[:1] == ["launch"] and arguments[1:2] not in ([], ["--help"]):
        from ctxsieve.launcher import launch

        launch(Path(arguments[1]), arguments[2:])
    from ctxsieve import cli

    cli.main(prog_name="ctxsieve")


if __name__ == "__main__":
    main()
