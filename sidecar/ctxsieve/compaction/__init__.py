"""Makes a single tool result shorter the first time it is sent."""

SMALL = 300  # characters; a shorter text is only cut to fit a budget
