"""Models of 16, 8 and 4 bits. Run `python -m benchmarks.narrow --help`."""
