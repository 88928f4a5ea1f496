"""Keeps agents covered without `ctxsieve run`: what `protect` installs, and what `status` sees."""
