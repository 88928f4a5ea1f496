"""Makes a single tool result shorter the first time it is sent."""
