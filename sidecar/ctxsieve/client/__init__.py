"""The Python client. It starts a sidecar and talks to it, and never loads the engine itself."""

from ctxsieve.client.clients import AsyncClient, Client
from ctxsieve.client.errors import RequestError, SidecarError
from ctxsieve.client.tool import RECALL_TOOL, recall_tool

__all__ = ["RECALL_TOOL", "AsyncClient", "Client", "RequestError", "SidecarError", "recall_tool"]
