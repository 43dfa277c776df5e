"""The servers that we start, and their supervision."""
