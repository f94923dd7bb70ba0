"""The papers' experiments. Run a module with `python -m benchmarks.NAME --help`."""
