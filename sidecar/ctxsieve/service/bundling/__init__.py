"""From a provider request to the one that is sent, and its report."""
