# SIMULATED on first use, in the benchmark's file formats. No value is real.
name: demo
title: A simulated rehearsal of the anti-TNF benchmark
simulated: true
simulation: {seed: 1, genes: 5000, signal: 0.5, serostatus: 1.0, shift: 0.2}
samples:
  files: [simulated_series_matrix.txt.gz]
  layout: geo_series_matrix
  id: title
  subject: subject id
  keep: {visit time: [BASELINE]}
omics:
  files: [simulated_counts.txt.gz]
  layout: features_by_samples
  scale: counts
outcome: {column: eular response, positive: Good, negative: None}
clinical: [ccp status, rf status]
cohorts: {column: cohort, development: Cohort 1, external: Cohort 2}
views: [serostatus_only, expression_only, combined]
splits: [internal_oof_c1, external_c2]
limitations:
  - Nothing here is a finding about patients.
  - The simulation has no ancestry, adherence, follow-up intensity or workflow effects.
  - The invented outcome stands for response, not toxicity or discontinuation.
