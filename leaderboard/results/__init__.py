"""Runs, predictions and the boards that rank them."""
