"""The routes that read results: one module for each resource, with its filters and its fields."""
