"""A conversation over time: how each message was sent, and when that is worth changing."""
