"""Evidence on whether a local model has seen a benchmark's test items. docs/contamination.md explains it."""
