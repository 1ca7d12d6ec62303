# Principal components of the k most variable features.
name: pca
k: 500
components: 5
