"""Invented data, for the demo, the docs and the tests."""
