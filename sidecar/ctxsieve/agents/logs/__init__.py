"""What all log readers share, and the readers of logs that no agent of the registry writes."""
