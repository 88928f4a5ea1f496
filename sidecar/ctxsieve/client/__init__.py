"""A typed client that starts the sidecar."""
