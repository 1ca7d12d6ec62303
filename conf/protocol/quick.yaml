# A rehearsal: the primary recipe alone, few repeats, small audits.
defaults: [default, _self_]
name: quick
n_repeats: 2
challengers: []
permutations: 39
bootstraps: 500
stability_bootstraps: 50
importance_repeats: 10
