"""Studies, and the readers that turn their files into cohorts."""
