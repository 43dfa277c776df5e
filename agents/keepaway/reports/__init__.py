"""Tables, plots, pages and replays."""
