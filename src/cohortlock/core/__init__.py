"""The analysis, from measurements to predictions, metrics and a verdict. analysis.py is cut from this package.

Each step is written once, for a stack of fits. Shapes use these letters: F fits, n samples, m training rows of a fit,
t scored rows, p features, k selected columns, R repeats of the folds.
"""
