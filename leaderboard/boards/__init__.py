"""The boards: their rankings, comparisons, and the pages and routes that show them."""
