"""Intervals, paired differences and rank ranges."""
