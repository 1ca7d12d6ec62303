"""Feature selections. Each sees only a fit's training rows."""
