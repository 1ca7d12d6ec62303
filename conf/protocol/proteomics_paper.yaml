# The leakage-safe proteomics workflow; docs/proteomics.md maps it to the paper.
# The SVC is fixed as the primary model. Logistic regression and the booster are reported beside it.
defaults: [default, _self_]
name: proteomics_paper
primary: [normalisation=plain, selection=cohens_d, classifier=svc, scaling.moderation=0, scaling.clip=null]
challengers:
  - [classifier=ridge, classifier.C=3, classifier.calibrate=false]
  - [classifier=lightgbm]
margin: null
views: joint
stop_early: false
explain_all: true
top_k: [20, 30, 49]
batch_centring: true
change_over_time: true
