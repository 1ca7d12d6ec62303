"""From a study file and its tables to cohorts."""
