# Each value less its own sample's mean, over that sample's SD.
name: standardised
min_features: 500 # a smaller panel is left as it is
