# Each log value less the mean of these genes', so that a panel needs no others. For Ct values, that is delta Ct.
name: reference_genes
genes: []
prior: 1.0 # added to counts and TPM before taking logs
