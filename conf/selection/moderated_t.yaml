# The top k by |mean difference| / (SD + moderation x mean SD).
name: moderated_t
k: 800
max_share: 1.0 # and at most this share of the filtered features
moderation: 1.0
taper: true # weight each feature by its margin over the best one left out...
steep: true # ...itself, or else by its square root
