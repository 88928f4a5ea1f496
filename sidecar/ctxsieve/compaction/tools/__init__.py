"""One small module for each tool whose output needs more than a row in a table."""
