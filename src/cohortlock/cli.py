"""The command line. It imports nothing heavy until a command runs."""

import importlib
import os
import shlex
import sys
import warnings

from cohortlock import __version__
from cohortlock.errors import CohortlockError, listed

COMMANDS = {
    "run": "develop, choose, audit, explain and lock; with open_external=true, final too",
    "develop": "cross-validate one recipe, or a sweep such as classifier=ridge,svc",
    "compare": "list the development runs, and which the choice rule picks",
    "audit": "permutation tests and stability, on the development cohort",
    "explain": "attributions and sensitivity analyses, on the development cohort",
    "lock": "freeze the chosen recipe, or that of run_id=ID",
    "check": "compare the external measurements with development, reading no label",
    "final": "score the external cohort once, with the latest lock or run_id=ID",
    "reproduce": "recompute run_id=ID from what it logged, and compare the bytes",
    "verify": "FOLDER: check a submission's four files; execute=true also runs its code",
    "predict": "samples=FILE omics=FILE [out=FILE]: score new samples with a lock",
    "init": "SAMPLES OMICS [out=FILE]: draft a study file",
    "inspect": "describe the development cohort as it will be read",
    "fetch": "download a study's pinned files",
    "ui": "open MLflow on this computer; port=5000",
}
USAGE = f"""usage: cohortlock COMMAND [KEY=VALUE ...]

Does omics predict the outcome better than the clinical data?

commands:
{chr(10).join(f"  {name:<10} {what}" for name, what in COMMANDS.items())}

common keys (docs/configuration.md has them all):
  study=NAME|FILE      demo (simulated, the default), gse129705, altra, or a study file
  protocol=NAME        default, quick or proteomics_paper
  normalisation=NAME  selection=NAME  classifier=NAME  selection.k=50
  data_dir=FOLDER  workdir=FOLDER  n_jobs=N"""


def expand(arguments: list[str]) -> list[str]:
    """Spell MLflow's `--overrides="a=1 b=2"` and `--key value` as plain overrides."""
    words, rest = [], iter(arguments)
    for word in rest:
        if word.startswith("--"):
            key, equals, value = word[2:].partition("=")
            value = value if equals else next(rest, "true")
            try:
                words += shlex.split(value) if key == "overrides" else [f"{key.replace('-', '_')}={value}"]
            except ValueError as error:
                raise CohortlockError(f"Cannot split overrides={value}: {error}.") from None
        else:
            words.append(word)
    return [word for word in words if word not in ("study=", "run_id=")]  # MLproject's empty defaults


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or {"-h", "--help"} & set(arguments) or arguments[0] == "--version":
        print(__version__ if arguments[:1] == ["--version"] else USAGE)
        return
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="")
    os.environ.update(MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true", MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    try:
        if arguments[0] not in COMMANDS:
            raise CohortlockError(f"There is no command {arguments[0]!r}. Choose from {listed(COMMANDS, 20)}.")
        from cohortlock.config import load_config

        config = load_config(arguments[0], expand(arguments[1:]))
        importlib.import_module(f"cohortlock.stages.{arguments[0]}").main(config)
    except (CohortlockError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("\nInterrupted. Finished runs are kept.", file=sys.stderr)
        sys.exit(130)
