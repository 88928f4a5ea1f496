"""Which paths are private, and the files that say so."""
