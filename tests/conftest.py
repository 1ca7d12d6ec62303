import os
from pathlib import Path

import pytest

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="", MLFLOW_LOGGING_LEVEL="CRITICAL")
for inherited in ("MLFLOW_TRACKING_URI", "MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID"):
    os.environ.pop(inherited, None)


@pytest.fixture(scope="session")
def shared():
    if "COHORTLOCK_SHARED" not in os.environ:
        pytest.skip("COHORTLOCK_SHARED does not name the folder of real cohorts and reference values")
    return Path(os.environ["COHORTLOCK_SHARED"]).resolve()


@pytest.fixture
def lab(tmp_path):
    from lab import Lab

    return Lab(tmp_path)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A whole run, with the benchmark's names for views and splits."""
    from lab import Lab

    lab = Lab(tmp_path_factory.mktemp("finished"))
    lab.study |= {
        "views": ["serostatus_only", "expression_only", "combined"],
        "splits": ["internal_oof_c1", "external_c2"],
        "limitations": ["Ancestry, adherence, follow-up, workflow, toxicity and discontinuation are absent."],
    }
    lab.save()
    lab("run", "open_external=true")
    return lab
