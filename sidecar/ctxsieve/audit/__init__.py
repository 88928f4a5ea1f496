"""What a recorded run cost, where that went, and what it would have cost through ctxsieve."""
