# A shortlist by |Cohen's d|, less near-doubles, then the top k.
name: cohens_d
k: 30
shortlist: 50
max_correlation: 0.85
