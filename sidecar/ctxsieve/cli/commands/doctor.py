import click

from ctxsieve.cli import io

_STYLES = {"ok": "green", "note": "yellow", "fail": "bold red"}


@click.command("doctor")
@click.argument("agent", required=False)
@io.json_option
def command(agent: str | None, as_json: bool) -> None:
    """Check the installation, store, settings and rules.

    With AGENT, also run that agent against a scripted provider, to see that what is private
    stays private. The exit status is 1 when a check fails.
    """
    from dataclasses import asdict

    from rich.text import Text

    from ctxsieve.cli.checks import run_checks

    checks = run_checks(io.open_service(), agent)
    healthy = all(check.status != "fail" for check in checks)
    if as_json:
        io.print_json({"ok": healthy, "checks": list(map(asdict, checks))})
    else:
        table = io.table("", "", "")
        for check in checks:
            table.add_row(Text(check.status, _STYLES[check.status]), check.name, check.detail)
        io.console().print(table)
    raise SystemExit(0 if healthy else 1)
