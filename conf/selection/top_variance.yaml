# The k most variable features.
name: top_variance
k: 500
