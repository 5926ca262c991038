"""The pages that show predictions."""
