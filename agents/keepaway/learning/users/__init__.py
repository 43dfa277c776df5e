"""Users' own code: finding it, and playing with their learners and sources."""
