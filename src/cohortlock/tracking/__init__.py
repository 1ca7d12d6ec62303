"""What is kept: MLflow runs, locks, the ledger and the output folder."""
