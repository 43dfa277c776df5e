"""The server's log formats."""
