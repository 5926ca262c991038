"""The models that have been evaluated."""
