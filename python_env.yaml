# No `python:` key, which would make pyenv compile one. The checkout is not installed: src/run.py runs its source.
dependencies:
  - -r environment.txt
