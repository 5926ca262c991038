"""Programs that check a reply."""
