"""Stored runs and their predictions, and who may see them."""
