"""Asking for a run: forms, quotas, validation, and the pages and routes that follow a submission."""
