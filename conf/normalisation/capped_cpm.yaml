# log2(counts per million + prior), where no gene adds more to a sample's total than this quantile of its counts.
name: capped_cpm
prior: 1.0
quantile: 0.99
