"""What a harness sends before the task: its cost, its use, and leaving out unused tools."""
