"""Jobs, their work rows and leases, and the workers that carry them out."""
