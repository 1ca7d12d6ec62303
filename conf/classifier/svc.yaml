# RBF support vector machine with balanced class weights.
name: svc
C: 1.0
gamma: 1.0 # the design has a total variance of 1, so this is scikit-learn's "scale"
