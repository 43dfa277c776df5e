"""State variables, value functions, SARSA and the transfer rules. No soccer skills."""
