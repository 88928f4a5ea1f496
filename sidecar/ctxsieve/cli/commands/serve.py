import click


@click.command("serve")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # LSP clients add it
def command() -> None:
    """Serve JSON-RPC and the editor features on stdio."""
    from ctxsieve.lsp.server import Server
    from ctxsieve.lsp.stdio import serve

    server = Server()
    serve(server.protocol, server.scheduler)
