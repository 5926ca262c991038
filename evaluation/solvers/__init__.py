"""Solvers put one item to a model."""
