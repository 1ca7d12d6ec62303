# capped_cpm for counts, log_tpm for TPM, log_intensity for intensities, standardised for continuous data.
name: auto
