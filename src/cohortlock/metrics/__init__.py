"""Metrics of predicted probabilities. Samples lie along the last axis; any axes before it are a batch."""
