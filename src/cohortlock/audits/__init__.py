"""Permutation tests and stability, and the workers that run them."""
