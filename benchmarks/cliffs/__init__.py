"""Work just off the tuned path. Run `python -m benchmarks.cliffs --help`."""
