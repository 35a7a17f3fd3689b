"""Equality and list alignment, as pure functions."""
