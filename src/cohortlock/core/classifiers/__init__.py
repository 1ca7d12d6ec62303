"""Classifiers. Each is fitted on a stack of designs, and returns a learner that gives log odds."""
