"""A model as judge. docs/judges.md describes its four forms."""
