"""MLflow: the store, the runs that hold each stage's result, and the models."""
