# Override any key on the command line: `cohortlock develop classifier=svc selection.k=50`.
# docs/configuration.md lists every key.
defaults:
  - normalisation: auto
  - selection: moderated_t
  - classifier: ridge
  - protocol: default
  - _self_

# The rest of the recipe.
filter:
  min_cpm: 0.5 # counts: a gene needs this many counts per million...
  min_expressed: 0.25 # ...in this share of the training samples
  max_missing: 0.2 # continuous data: the largest share of training values that may be missing
scaling:
  moderation: 1.0 # added to each SD, in units of the mean SD; 0 is plain standardisation
  clip: 1.5 # in training SDs; null for none
  leak: 0.03 # the share of the excess that is let through, so that a shifted cohort keeps its order
  level: true # if every feature is kept, first clip a sample's mean deviation in the same way

study: demo # a name in conf/study/, or the path of a study file
data_dir: null # where the study's files are
pins: check # ignore: run on files whose hashes differ, and mark every output
workdir: null # holds mlflow.db, mlruns/, outputs/ and ledger.yaml
run_id: null
cohort: null # which external cohort, when there are several
open_external: false # let `run` go on to score a real external cohort
post_hoc: false # allow a second look, and say so in every output
accept: null # grave findings of the check to go ahead past, by name; every output says so
n_jobs: -1 # worker processes; -1 is one per core
scheduler: null # a Dask scheduler's address
themes: null # a GMT file, for counting features by theme
