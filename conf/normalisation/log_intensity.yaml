# log2 of each intensity, less its own sample's median. A panel of under min_features is only logged.
name: log_intensity
min_features: 10
