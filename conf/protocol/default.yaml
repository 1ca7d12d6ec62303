# What is declared before any data are seen.
name: default
n_splits: 5
n_repeats: 10
seed: 42

# Each recipe is a list of overrides of config.yaml.
primary: []
challengers:
  - [selection.k=20]
  - [selection.k=500]
  - [selection=f_test]
  - [selection.k=100, classifier=diagonal_lda]
  - [selection=pca]
  - [selection=gene_sets]
margin: 0.15 # by which a challenger must beat the primary's mean fold AUROC of C; null never replaces it
views: added # C is A plus the omics score; `joint` fits the classifier on all three views

permutations: 500
bootstraps: 2000 # for intervals
stability_bootstraps: 500
importance_repeats: 100

explain_all: false # explain every candidate, not only the chosen one
top_k: [] # cross-validate the booster again with each of these numbers of features
batch_centring: false # and the chosen recipe with each feature centred within its batch
change_over_time: false
