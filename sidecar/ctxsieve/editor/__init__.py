"""What an open document would cost an agent, and what would be withheld from it."""
