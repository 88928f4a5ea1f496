"""A local sidecar for coding agents. The public Python API is `ctxsieve.client`."""

__version__ = "1.1.0"
