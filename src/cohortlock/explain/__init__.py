"""Descriptions of the development cohort and of models fitted to it. Nothing here feeds back into a model."""
