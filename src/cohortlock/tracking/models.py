"""A lock's three views as MLflow models: JSON behind one pyfunc loader, with no pickle."""

import json
import platform
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from cohortlock import __version__
from cohortlock.frames import covariates_from_frame, data_from_frame
from cohortlock.model.fitted import Fitted
from cohortlock.model.recipe import VIEWS
from cohortlock.model.storage import load_model
from cohortlock.tracking.store import Store

OUTPUT = "predicted_probability"


def log_models(
    store: Store, run_id: str, fitted: Fitted, document: dict[str, Any], names: tuple[str, ...]
) -> list[str]:
    """Returns the models' addresses. Columns take any type, since MLflow refuses whole numbers for a double."""
    client, used, addresses = store.client, set(fitted.used().tolist()), []
    experiment = client.get_run(run_id).info.experiment_id
    clinical = [ColSpec(AnyType(), name) for name in fitted.levels]
    omics = [ColSpec(AnyType(), name, required=j in used) for j, name in enumerate(fitted.features)]
    # Without covariates A is a constant, and its inputs only count the rows.
    inputs = {"A": clinical or omics, "B": omics, "C": clinical + omics}
    for view, name in zip(VIEWS, names, strict=True):
        logged = client.create_logged_model(experiment, view, run_id, {"view": name})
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
            "model.json": json.dumps(document | {"view": view}),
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


@dataclass(frozen=True)
class _View:
    fitted: Fitted
    view: str

    def predict(self, frame: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """Views that do not use a kind of input are given blanks for it."""
        fitted, n = self.fitted, len(frame)
        if self.view == "A":
            data = fitted.blank(covariates_from_frame(frame, fitted.levels), n)
        else:
            blanks = pd.DataFrame(None, frame.index, list(fitted.levels) if self.view == "B" else [])
            data = data_from_frame(pd.concat([frame, blanks], axis=1), fitted.scale, fitted.levels, fitted.features)
        return pd.DataFrame({OUTPUT: fitted.predict(data)[self.view]}, frame.index)


def _load_pyfunc(path: str) -> _View:
    """MLflow calls this by name, and stored models name this module: neither may move."""
    document = json.loads(Path(path).read_text("utf-8"))
    return _View(load_model(document), document["view"])
