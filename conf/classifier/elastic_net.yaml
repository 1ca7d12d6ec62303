# scikit-learn's logistic regression with L1 and L2 penalties.
name: elastic_net
C: 0.3
l1_ratio: 0.2
