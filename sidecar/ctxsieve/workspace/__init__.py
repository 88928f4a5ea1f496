"""What is on disk in the workspace: settings, rules and private files."""
