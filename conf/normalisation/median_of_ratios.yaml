# log_cpm with size factors against frozen training geometric means.
name: median_of_ratios
prior: 0.25
