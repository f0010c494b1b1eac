"""Seeded random graphs, on which every way of running must agree with NumPy.

A long run, from the folder `tests`:

    python -m random_graphs --count 100000
"""
