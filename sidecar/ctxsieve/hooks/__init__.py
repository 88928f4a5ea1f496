"""Answers the hooks of guarded agents.

Loading the engine and indexing the private files takes longer than a hook may. So the hook is a
small client, and a server that the first hook starts keeps both ready until it has long been idle.
"""
