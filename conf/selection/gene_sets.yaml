# One score per gene set.
name: gene_sets
file: blood_lineage # the shipped, model-written markers, or the path of a GMT file
min_genes: 3
