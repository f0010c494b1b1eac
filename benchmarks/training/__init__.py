"""Whole training steps, beside PyTorch."""
