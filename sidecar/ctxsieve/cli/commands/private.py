from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ctxsieve.cli import io
from ctxsieve.errors import InputError

if TYPE_CHECKING:
    from ctxsieve.rpc import Call
    from ctxsieve_protocol.privacy import IndexCoverage, PathRule, Rules

_GAPS_SHOWN = 20

_paths = click.argument("paths", nargs=-1, metavar="[PATH]...")
_env = click.option("--env", "-e", multiple=True, metavar="NAME", help="A variable, or a glob.")


@click.group("private")
def command() -> None:
    """Choose which files and variables never leave this machine."""


@command.command("add")
@_paths
@_env
@io.json_option
def add(paths: tuple[str, ...], env: tuple[str, ...], as_json: bool) -> None:
    """Make paths or variables private, in running agents too.

    A PATH is a file, a folder or a gitignore pattern.
    """
    from ctxsieve_protocol.privacy import REGISTER, RegisterParams

    call = io.open_service().call
    rules = call(REGISTER, RegisterParams(**_named(paths, env, set())))
    _confirm(rules, "Private now", (*paths, *env), as_json)
    for path in paths if not as_json else ():
        if not set(path) & set("*?[!") and not Path(path).expanduser().exists():
            io.print_text(
                f"There is no {path} here yet; the rule covers whatever gets that name.\n"
            )


@command.command("remove")
@_paths
@_env
@io.json_option
def remove(paths: tuple[str, ...], env: tuple[str, ...], as_json: bool) -> None:
    """Remove rules that were added."""
    from ctxsieve_protocol.privacy import UNREGISTER, UnregisterParams

    call = io.open_service().call
    listed = {rule.pattern for rule in _rules(call).paths if rule.file}
    rules = call(UNREGISTER, UnregisterParams(**_named(paths, env, listed)))
    _confirm(rules, "Removed", (*paths, *env), as_json)
    for path in paths if not as_json else ():
        if Path(path).exists() and (rule := _explain(call, path)):
            io.print_text(f"{path} is still private: {rule.pattern} ({_origin(rule)})\n")


@command.command("list")
@_paths
@click.option("--all", "everything", is_flag=True, help="Show the built-in rules, and every gap.")
@io.json_option
def list_rules(paths: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Show the rules in force, or the rule behind each PATH."""
    call = io.open_service().call
    if paths:
        verdicts = {path: _explain(call, path) for path in paths}
        if as_json:
            return io.print_json(verdicts)
        gaps = _rules(call).index.gaps
        for path, why in verdicts.items():
            said = f"private by {why.pattern} ({_origin(why)})" if why else "not private"
            io.print_text(f"{path}: {said}\n")
            name = Path(_short(str(Path(path).resolve())))
            for gap in gaps if why else ():
                if name.is_relative_to(gap.path) or Path(gap.path).is_relative_to(name):
                    io.print_text(f"  by path only: {io.printable(gap.path)} {gap.reason}\n")
        return None
    rules = _rules(call)
    if as_json:
        return io.print_json(rules)
    table = io.table("rule", "covers", "from")
    shown = [rule for rule in rules.paths if rule.file or everything]
    for rule in shown:
        covers = "path and content" if rule.content else "path only"
        table.add_row(
            rule.pattern, "exception" if rule.pattern[0] == "!" else covers, _origin(rule)
        )
    for variable in rules.env:
        names = ", ".join(variable.names) or "no known value"
        origin = _short(variable.file) if variable.file else "looks secret"
        table.add_row(f"${variable.pattern}", names, origin)
    for digest in rules.allowed:
        table.add_row(digest, f"allowed: {rules.notes.get(digest, 'a finding')}", "your settings")
    if table.row_count:
        io.console().print(table)
    else:
        click.echo("No rules of your own yet. Add one: ctxsieve private add PATH")
    if not everything:
        click.echo("Env files, keys and cloud credentials are private by default: see --all.")
    _show_coverage(rules.index, everything)
    rules.alerts = [alert for alert in rules.alerts if "by path only" not in alert.message]
    return _warn(rules)


@command.command("allow")
@click.argument("finding", metavar="HASH")
@click.option("--undo", is_flag=True, help="Redact it again.")
@io.json_option
def allow(finding: str, undo: bool, as_json: bool) -> None:
    """Let a false alarm through.

    HASH is its placeholder, or the hash that `scan` shows.
    """
    from ctxsieve_protocol.privacy import ALLOW, AllowParams

    try:
        params = AllowParams(hash=finding, allowed=not undo)
    except ValueError:
        raise InputError("give a placeholder, or the 12 hex digits that end it") from None
    rules = io.open_service().call(ALLOW, params)
    _confirm(rules, "Redacted again" if undo else "Allowed", (finding,), as_json)


def _show_coverage(index: "IndexCoverage", everything: bool) -> None:
    if index.files:
        files = "1 file" if index.files == 1 else f"{index.files:,} files"
        size = f"{index.bytes / 1e6:,.1f} MB" if index.bytes > 1e5 else f"{index.bytes:,} bytes"
        click.echo(f"Recognised by content: {files}, {size}.")
    gaps = sorted(index.gaps, key=lambda gap: gap.code == "binary")
    shown = gaps if everything else gaps[:_GAPS_SHOWN]
    if gaps:
        click.echo("Withheld by path only:")
    for gap in shown:
        io.print_text(f"  {io.printable(gap.path)} {gap.reason}\n")
    if len(shown) < len(gaps):
        click.echo(f"  and {len(gaps) - len(shown):,} more: see --all.")


def _named(paths: tuple[str, ...], env: tuple[str, ...], listed: set[str]) -> dict[str, Any]:
    """What exists is meant by its name, from the current folder; anything else is a pattern."""
    if not paths and not env:
        raise InputError("name a path, a pattern, or a variable with --env")
    here = Path.cwd()
    files = [path for path in paths if path and path not in listed and (here / path).exists()]
    below = here.relative_to(io.open_service().workspace.roots[0]).as_posix()

    def pattern(given: str) -> str:
        relative = "/" in given.rstrip("/") and not given.startswith(("/", "~", "!", "**"))
        moved = relative and below != "." and given not in listed
        return f"/{below}/{given.removeprefix('./')}" if moved else given

    patterns = [pattern(path) for path in paths if path not in files]
    return {"files": [str(here / path) for path in files], "paths": patterns, "env": list(env)}


def _rules(call: "Call") -> "Rules":
    from ctxsieve_protocol.base import NoParams
    from ctxsieve_protocol.privacy import LIST_RULES

    return call(LIST_RULES, NoParams())


def _explain(call: "Call", path: str) -> "PathRule | None":
    from ctxsieve_protocol.privacy import EXPLAIN, ExplainParams

    return call(EXPLAIN, ExplainParams(path=str(Path(path).absolute()))).rule


def _origin(rule: "PathRule") -> str:
    line = f":{rule.line}" if rule.line else ""
    return _short(rule.file) + line if rule.file else "built in"


def _short(file: str) -> str:
    root = io.open_service().workspace.roots[0].resolve()
    return str(Path(file).relative_to(root)) if Path(file).is_relative_to(root) else file


def _confirm(rules: "Rules", what: str, names: tuple[str, ...], as_json: bool) -> None:
    if as_json:
        return io.print_json(rules)
    io.print_text(f"{what}: {', '.join(names)}\n")
    return _warn(rules)


def _warn(rules: "Rules") -> None:
    from ctxsieve.cli.report import print_exposures

    print_exposures(io.console(stderr=True), rules.exposures)
    for alert in rules.alerts:
        io.console(stderr=True).print(alert.message, style="yellow")
