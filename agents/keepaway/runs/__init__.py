"""One run: its settings, folder, checkpoint and recording."""
