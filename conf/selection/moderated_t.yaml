# The top k by |mean difference| / (SD + moderation x mean SD).
name: moderated_t
k: 200
max_share: 0.2 # and at most this share of the filtered features
moderation: 2.0
taper: true # weight each feature by its margin over the best one left out
