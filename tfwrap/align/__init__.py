"""Pairing elements for display. It may guess, and it decides nothing about hiding."""
