# Ridge logistic regression with inverse penalty C x max(evidence, min_evidence).
name: ridge
C: 1.0
min_evidence: 1.0 # below 1, weak evidence strengthens the penalty
calibrate: true # rescale the log odds to the separation that new subjects can be expected to show
