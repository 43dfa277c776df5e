"""Tile-coded value functions: reading, updating and storing them."""
