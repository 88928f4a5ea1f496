"""What a session has seen and sent, in the store and in memory."""
