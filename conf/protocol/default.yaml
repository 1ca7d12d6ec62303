# What is declared before any data are seen.
name: default
n_splits: 5
n_repeats: 10
seed: 42

# Each recipe is a list of overrides of config.yaml.
primary: []
challengers:
  - [selection.k=20]
  - [selection=f_test]
  - [selection=pca]
  - [classifier.C=30]
# By how much a challenger must beat the primary's mean fold AUROC of C. `auto` follows the noise: about 0.2 with 34
# subjects and 0.02 with 300. null never replaces it.
margin: auto
# How C is made. `weighted` sums A and B by their evidence, counting once what they share; `added` is their plain sum;
# `joint` fits the classifier on all three views.
views: weighted
# From which probability the report calls a subject positive: a number, or a rule such as 90%sensitivity or
# 80%specificity, which sets one from each model's out-of-fold predictions. The four files always use 0.5.
threshold: 0.5

permutations: 500 # at most, for each test
stop_early: true # leave out the fits that cannot change a test's answer; false makes them all
bootstraps: 2000 # for intervals
stability_bootstraps: 500
importance_repeats: 100

explain_all: false # explain every candidate, not only the chosen one
top_k: [] # cross-validate the booster again with each of these numbers of features
batch_centring: false # and the chosen recipe with each feature centred within its batch
change_over_time: false
