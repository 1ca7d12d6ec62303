"""Cross-validation, the choice among recipes, and the audits."""
