"""A lock's views as MLflow models: JSON behind one pyfunc loader, with no pickle."""

import json
import platform
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from mlflow.entities import LoggedModelOutput, Metric
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from cohortlock import __version__
from cohortlock.core.data import Measurements
from cohortlock.core.fitted import Fitted
from cohortlock.core.views import VIEWS, A, B, C, View
from cohortlock.formats import Document
from cohortlock.frames import new_covariates, new_data
from cohortlock.publish.result_template import markdown_text
from cohortlock.seal.lock import Lock
from cohortlock.tracking.model_file import read_model
from cohortlock.tracking.store import Store
from cohortlock.tracking.views import DESCRIPTION_TAG

OUTPUT = "predicted_probability"


def log_models(store: Store, run_id: str, lock: Lock, document: Document, params: dict[str, str]) -> list[str]:
    """Returns the models' addresses. Columns take any type, since MLflow refuses whole numbers for a double."""
    client = store.client
    experiment = client.get_run(run_id).info.experiment_id
    fitted = lock.fitted
    used = fitted.needed_features()
    areas = lock.development.headline(lock.development.chosen)
    clinical = [ColSpec(AnyType(), name) for name in fitted.levels]
    omics = [ColSpec(AnyType(), name, required=name in used) for name in fitted.features]
    inputs = {A: clinical or omics, B: omics, C: clinical + omics}  # without covariates, A's only count the rows
    addresses = []
    for view, name in lock.study.view_names.items():
        tags = {"view": name, DESCRIPTION_TAG: _description(lock, view)}
        logged = client.create_logged_model(experiment, view.letter, run_id, tags, params)
        area = Metric(f"oof_auroc_{view.letter}", areas[view], int(time.time() * 1000), 0, logged.model_id)
        client.log_batch(run_id, [area])
        signature = ModelSignature(Schema([*inputs[view]]), Schema([ColSpec("double", OUTPUT)]))
        model = Model(run_id=run_id, model_id=logged.model_id, signature=signature)
        model.add_flavor(
            "python_function",
            loader_module=__name__,
            data="model.json",
            env={"virtualenv": "python_env.yaml"},
            python_version=platform.python_version(),
        )
        files = {
            # Written here because MLflow's own writer takes a second for each 25,000 columns.
            "MLmodel": yaml.dump(model.to_dict(), Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper)),
            "model.json": json.dumps(document | {"view": view.letter}),
            "python_env.yaml": yaml.safe_dump({"python": platform.python_version(), "dependencies": []}),
            "requirements.txt": f"# Needs cohortlock {__version__} or later, installed from its repository.\n",
        }
        with tempfile.TemporaryDirectory() as scratch:
            for file, text in files.items():
                (Path(scratch) / file).write_text(text, "utf-8")
            client.log_model_artifacts(logged.model_id, scratch)
        client.finalize_logged_model(logged.model_id, "READY")
        client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, 0)])
        addresses.append(f"models:/{logged.model_id}")
    return addresses


def _description(lock: Lock, view: View) -> str:
    study = lock.study
    covariates = ", ".join(lock.fitted.levels) or "no covariates"
    omics = f"omics on the scale {study.omics.scale}"
    inputs = {A: covariates, B: omics, C: f"{covariates}, and {omics}"}[view]
    simulated = " It was fitted to SIMULATED data." * study.simulated
    return markdown_text(
        f"The probability that {study.outcome.column} is {study.outcome.positive}, from {inputs}. It takes a row for "
        f"each sample. Scoring here is outside the seal, and is not checked.{simulated}"
    )


@dataclass(frozen=True)
class _ViewModel:
    fitted: Fitted
    view: View

    def predict(self, frame: pd.DataFrame, params: object = None) -> pd.DataFrame:
        """A view is given blanks for the kind of input that it does not use."""
        fitted = self.fitted
        if self.view == A:
            ones = np.ones((len(frame), len(fitted.features)))
            data = Measurements(ones, fitted.features, fitted.scale, new_covariates(frame, fitted.levels))
        elif self.view == B:
            blanks = pd.DataFrame(None, frame.index, [name for name in fitted.levels if name not in frame])
            data = new_data(pd.concat([frame, blanks], axis=1), fitted)
        else:
            data = new_data(frame, fitted)
        return pd.DataFrame({OUTPUT: fitted.predict(data)[self.view]}, frame.index)


def _load_pyfunc(path: str) -> _ViewModel:
    """MLflow calls this by name, and stored models name this module: neither may move."""
    document = json.loads(Path(path).read_text("utf-8"))
    [view] = [view for view in VIEWS if view.letter == document["view"]]
    return _ViewModel(read_model(document), view)
