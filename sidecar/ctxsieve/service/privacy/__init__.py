"""The rules in force, and restoring under them."""
