"""A board as one archive: writing it, reading it, verifying it and comparing two."""
