# Ridge logistic regression with inverse penalty C x max(evidence, min_evidence).
name: ridge
C: 3.0
min_evidence: 0.1 # 1 for a fixed penalty
