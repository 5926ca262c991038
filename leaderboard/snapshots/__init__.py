"""Numbered, immutable releases of a board."""
