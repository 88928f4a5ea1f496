"""The results of `ctxsieve scan`: gathered once, and shown as text, JSON or SARIF."""
