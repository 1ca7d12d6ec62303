"""Metrics of predicted probabilities. Subjects lie along the last axis; any axes before it are resamples or folds."""
