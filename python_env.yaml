# Without a `python:` key, MLflow asks for the version of Python that it runs on itself.
# The checkout is not installed: src/run.py runs its source.
dependencies:
  - -r environment.txt
