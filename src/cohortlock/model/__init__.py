"""Recipes, each step written once for a batch of fits.

Shapes use these letters: F fits, n samples, m training rows of a fit, t scored rows, p features, k selected
columns. What a step learns is a `State`: a dictionary of arrays whose first axis is the fit.
"""
