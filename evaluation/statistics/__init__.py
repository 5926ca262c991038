"""Intervals and rank ranges."""
