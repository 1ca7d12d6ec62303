# A forest of scikit-learn trees.
name: random_forest
trees: 200
min_leaf: 2
