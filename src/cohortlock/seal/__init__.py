"""What stands between a lock and its one look at an external cohort."""
