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
    from rich.text import Text

    from ctxsieve.cli.checks import Diagnosis, run_checks

    service = io.open_service()
    workspace, counter, pricing = service.workspace, service.counter, service.pricing
    checks = list(run_checks(workspace, service.call, lambda: service.store, counter, pricing))
    if agent:
        from ctxsieve.proxy.canary import check_agent

        for found in check_agent(agent):
            checks.append(Diagnosis("ok" if found.ok else "fail", found.name, found.detail))
    healthy = all(check.status != "fail" for check in checks)
    if as_json:
        io.print_json({"ok": healthy, "checks": [check._asdict() for check in checks]})
    else:
        table = io.table("", "", "")
        for check in checks:
            table.add_row(Text(check.status, _STYLES[check.status]), check.name, check.detail)
        io.console().print(table)
    raise SystemExit(0 if healthy else 1)
