"""Plain text and JSON: sizes, markers, outlines and search. Nothing here knows of a session."""
