"""Results that were made elsewhere, and runs exported for other tools."""
