"""From a submission to a stored run: validation, work rows, leases and workers."""
