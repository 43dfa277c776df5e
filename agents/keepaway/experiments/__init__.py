"""Runs, their checkpoints, trials and statistics."""
