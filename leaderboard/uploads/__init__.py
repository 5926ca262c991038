"""A team's own benchmark, from a file to a board."""
