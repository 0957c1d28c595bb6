"""The benchmark behind docs/performance.md: `python -m tools.bench --help`."""
