"""Provider requests and agent logs, to the transcript model and back."""
