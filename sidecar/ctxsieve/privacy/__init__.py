"""Finds what must not leave, replaces it, and puts it back where that is safe."""
