"""The handlers of the RPC methods, a module for each area. `service.py` has their table."""
