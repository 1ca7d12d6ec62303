# log_cpm with TMM factors against a frozen training sample.
name: tmm
prior: 0.25
