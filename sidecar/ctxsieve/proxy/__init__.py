"""`ctxsieve proxy`: the service behind the providers' own HTTP routes."""
