"""The audit for people: a summary for the terminal, and a page."""
