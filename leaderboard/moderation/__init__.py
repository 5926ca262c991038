"""Visitors' reports, and what moderators do about runs."""
