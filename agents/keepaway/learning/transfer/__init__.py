"""How a source task is found in a target task, and what the target starts from."""
