"""The standard LSP features."""

from ctxsieve.lsp.server import Server


def register(server: Server) -> None:
    """Add the editor features to a server that has not started yet."""
