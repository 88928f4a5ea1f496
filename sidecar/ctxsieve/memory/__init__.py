"""Facts that a workspace keeps across sessions."""
