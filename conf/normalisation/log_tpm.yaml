# log2(TPM + prior), then as in standardised.
name: log_tpm
prior: 1.0
min_features: 500
