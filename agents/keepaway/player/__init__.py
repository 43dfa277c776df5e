"""A player turns what it senses into a command. It never sees the true state."""
