from threading import Lock

import click

from ctxsieve.cli.tuning import loading_a_server


@click.command("serve")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # LSP clients add it
def command() -> None:
    """Serve JSON-RPC and the editor features on stdio."""
    with loading_a_server():
        from ctxsieve.lsp.server import Server
        from ctxsieve.lsp.stdio import serve
        from ctxsieve.service import HostedProxy

    started: list[HostedProxy] = []
    starting = Lock()

    def open_proxy() -> HostedProxy:
        from ctxsieve.proxy.embedded import EmbeddedProxy
        from ctxsieve.proxy.engine import engine_of

        with starting:
            if not started:
                started.append(EmbeddedProxy(engine_of(server.service, is_harness=True)))
            return started[0]

    def settle() -> None:
        for proxy in started:
            proxy.settle()

    server = Server(open_proxy)
    serve(server.protocol, server.scheduler, before_exit=settle)
