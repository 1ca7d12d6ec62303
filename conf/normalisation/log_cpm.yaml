# log2(counts per million + prior).
name: log_cpm
prior: 0.25
