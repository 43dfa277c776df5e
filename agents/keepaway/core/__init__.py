"""Plumbing that every other package uses: errors, files, compilation, vectors, chance."""
