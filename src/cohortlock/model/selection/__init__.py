"""Feature selections. Each sees only the statistics of a fit's training rows."""
