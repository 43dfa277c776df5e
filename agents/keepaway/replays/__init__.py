"""Showing game logs."""
