# Continuous values as they are.
name: none
