"""Classifiers. Each is fitted on a stack of designs and gives log odds."""
