"""Results that other tools made, and boards that others published."""
