"""Monitors, which show people the true state."""
