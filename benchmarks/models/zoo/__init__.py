"""The models, written for PyTorch. This package runs in the environment that has it."""
