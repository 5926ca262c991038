"""Evidence on whether a local model has seen a benchmark's test items. docs/contamination.md explains it.

samples     which items are read, and in which orders
probe       putting them to a model
statistics  from the stored numbers to p-values
"""
