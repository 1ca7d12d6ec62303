"""Normalisations. Each can scale one new sample alone."""
