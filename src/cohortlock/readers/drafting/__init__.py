"""`init`'s work: from the files alone to a first study file."""
