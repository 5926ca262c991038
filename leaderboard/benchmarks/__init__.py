"""Suites, their scenarios and their instances."""
