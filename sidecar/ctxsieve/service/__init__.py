"""Composes the engine."""
