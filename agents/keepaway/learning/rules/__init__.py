"""Rules: how a learning keeper chooses, and what is added to its reward."""
