# Diagonal linear discriminant analysis.
name: diagonal_lda
