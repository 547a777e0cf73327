"""The figures of docs/performance.md. Each module prints a table, and `python -m benchmarks` runs them all."""
