clinical:
- ccp status
- rf status
cohorts:
  column: cohort
  development: Cohort 1
  external: Cohort 2
name: trial
omics:
  files:
  - counts.tsv
  layout: features_by_samples
  scale: counts
outcome:
  column: eular response
  negative: None
  positive: Good
samples:
  files:
  - samples.csv
  id: id
  keep:
    visit time:
    - BASELINE
  subject: subject id
title: SIMULATED data
