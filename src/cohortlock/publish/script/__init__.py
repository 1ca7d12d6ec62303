"""analysis.py: the locked recipe's part of `core`, with reading code written for these very files."""
