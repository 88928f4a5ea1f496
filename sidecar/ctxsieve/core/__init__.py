"""The engine: transcript model, privacy, compaction and cost. No I/O, no wire format."""
