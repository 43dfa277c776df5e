"""A study as tables, plots and a page."""
