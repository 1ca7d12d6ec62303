# The mean log odds of several recipes. A member without a selection uses the recipe's.
name: average
members:
  - {classifier: ridge}
  - {classifier: svc}
  - {classifier: diagonal_lda, selection: f_test}
