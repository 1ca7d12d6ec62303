"""Checking anyone's four files against the benchmark's contract. Each function yields the violations that it finds."""
