"""The MLflow store: one experiment per study, one run per stage."""

import json
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, ViewType
from mlflow.exceptions import MlflowException

from cohortlock.errors import CohortlockError, listed
from cohortlock.tracking.migration import FORMAT, current
from cohortlock.tracking.workspace import Workspace, folder_name, sqlite_file

USABLE = ("FINISHED", "active")
FOLDER_TAG = "cohortlock.folder"
VIEW_KEY = "candidates"  # of the saved view that `ui` links to, since MLflow's own shows no metric
VIEW = {
    "selectedColumns": [f"metrics.`{key}`" for key in ("oof_auroc_A", "oof_auroc_B", "oof_auroc_C")]
    + ["tags.`stage`", "tags.`chosen`", "tags.`locked`"],
    "columnWidths": {"attributes.`Run Name`": 380},
    "orderByKey": "attributes.start_time",
    "orderByAsc": True,
}


class Store:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.launcher = workspace, os.environ.get("MLFLOW_RUN_ID")
        database = sqlite_file(workspace.tracking_uri)
        self.artifacts = (database.parent if database else workspace.folder) / "mlruns"
        try:
            with workspace.exclusive("store"):  # two processes must not create the database at once
                if database and not database.exists():
                    _create_database(database)
                self.client = MlflowClient(workspace.tracking_uri)
                self.client.search_experiments(max_results=1)
                if database:
                    self._follow_move(database)
        except MlflowException as error:
            raise CohortlockError(f"The MLflow store cannot be opened: {error.message[:400]}") from None

    def _experiments(self) -> list[Any]:
        return self.client.search_experiments(ViewType.ALL, filter_string=f"tags.`{FOLDER_TAG}` LIKE '%'")

    def _follow_move(self, database: Path) -> None:
        """MLflow stores absolute artifact addresses and has no call to change them, so a move needs SQL."""
        for experiment in self._experiments():
            old, new = experiment.artifact_location, (self.artifacts / experiment.tags[FOLDER_TAG]).as_uri()
            if old != new and old.startswith("file:") and self.artifacts.exists():
                places = {
                    "experiments": "artifact_location",
                    "runs": "artifact_uri",
                    "logged_models": "artifact_location",
                }
                with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
                    for table, column in places.items():
                        connection.execute(
                            f"UPDATE {table} SET {column} = ? || substr({column}, ?) WHERE experiment_id = ?",
                            (new, len(old) + 1, int(experiment.experiment_id)),
                        )

    def experiment(self, name: str) -> str:
        with self.workspace.exclusive("store"):
            found, folder = self.client.get_experiment_by_name(name), folder_name(name)
            if found is None:
                served = self.workspace.tracking_uri.startswith(("http", "databricks"))
                tags = {FOLDER_TAG: folder, "mlflow.experimentKind": "custom_model_development"}
                tags[f"mlflow.sharedViewState.{VIEW_KEY}"] = json.dumps(VIEW)
                return self.client.create_experiment(name, None if served else (self.artifacts / folder).as_uri(), tags)
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            if FOLDER_TAG not in found.tags:
                raise CohortlockError(
                    f"MLflow has an experiment {name!r} of its own. Rename the study with study.name=."
                )
            return found.experiment_id

    @contextmanager
    def run(self, experiment: str, name: str, tags: Mapping[str, str], params: Mapping[str, Any]) -> Iterator[str]:
        """A run that is FINISHED only if its block ends well. Only finished runs are ever used."""
        run_id = self.client.create_run(self.experiment(experiment), run_name=name[:250], tags=dict(tags)).info.run_id
        try:
            self.client.log_batch(run_id, params=[Param(key, str(value)) for key, value in params.items()])
            yield run_id
        except BaseException as error:
            self.client.set_tag(run_id, "error", f"{type(error).__name__}: {error}"[:500])
            self.client.set_terminated(run_id, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            raise
        self.client.set_terminated(run_id)
        if self.launcher:  # point from the run that `mlflow run` made to ours
            self.client.set_tag(self.launcher, "cohortlock.run_id", run_id)

    def log_metrics(self, run_id: str, metrics: Mapping[str, Any]) -> None:
        """Tokens such as `nonfinite` are left out, since MLflow has no way to hold them."""
        now = int(time.time() * 1000)
        self.client.log_batch(run_id, [Metric(k, v, now, 0) for k, v in metrics.items() if isinstance(v, float)])

    def log_dataset(self, run_id: str, name: str, digest: str, context: str, files: Mapping[str, str]) -> None:
        dataset = Dataset(name, digest, "local", json.dumps({"uri": ", ".join(files)}), profile=json.dumps(files))
        self.client.log_inputs(run_id, [DatasetInput(dataset, [InputTag("mlflow.data.context", context)])])

    def log_files(self, run_id: str, files: Mapping[str, str | dict[str, Any]]) -> None:
        """Text as it is; a dictionary as a JSON document with the format's number."""
        with tempfile.TemporaryDirectory() as scratch:
            for name, content in files.items():
                text = content if isinstance(content, str) else json.dumps({"format": FORMAT} | content, indent=1)
                (Path(scratch) / name).parent.mkdir(exist_ok=True)
                (Path(scratch) / name).write_bytes(text.encode())
            self.client.log_artifacts(run_id, scratch)

    def text(self, run_id: str, name: str) -> str:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                return Path(self.client.download_artifacts(run_id, name, scratch)).read_bytes().decode()
            except (MlflowException, OSError):
                raise CohortlockError(f"The artifact {name} of run {run_id} is missing from the store.") from None

    def document(self, run_id: str, name: str) -> dict[str, Any]:
        return current(name, json.loads(self.text(run_id, name)), f"{name} of run {run_id}")

    def search(self, **tags: str) -> list[Run]:
        """Finished runs with these tags, newest first."""
        return [run for run in self.history(**tags) if (run.info.status, run.info.lifecycle_stage) == USABLE]

    def history(self, **tags: str) -> list[Run]:
        """Every run with these tags, failed and deleted ones too."""
        query, token = " AND ".join(f"tags.`{key}` = '{value}'" for key, value in tags.items()), None
        runs: list[Run] = []
        experiments = [experiment.experiment_id for experiment in self._experiments()]
        while experiments:
            runs += (page := self.client.search_runs(experiments, query, ViewType.ALL, page_token=token))
            if not (token := page.token):
                break
        return runs

    def find(self, prefix: str, *stages: str) -> Run:
        """The finished run whose ID starts with `prefix`. A run made by `mlflow run` stands for the one it started."""
        everywhere = [experiment.experiment_id for experiment in self.client.search_experiments()]
        launchers = self.client.search_runs(everywhere, "tags.`cohortlock.run_id` LIKE '%'")
        ids = {run.info.run_id: run.info.run_id for run in self.history()}
        ids |= {run.info.run_id: run.data.tags["cohortlock.run_id"] for run in launchers}
        found = sorted({target for run_id, target in ids.items() if run_id.startswith(prefix.lower())})
        if len(found) != 1:
            matches = f"it starts {listed(found)}" if found else "no run's ID starts with it"
            raise CohortlockError(f"run_id={prefix} must name one run, but {matches}.")
        run = self.client.get_run(found[0])
        if (run.info.status, run.info.lifecycle_stage) != USABLE:
            raise CohortlockError(f"Run {found[0]} did not finish, or was deleted.")
        if (stage := run.data.tags["stage"]) not in stages:
            raise CohortlockError(f"Run {found[0]} is of the stage {stage!r}; this command takes {listed(stages)}.")
        return run

    def mark(self, tag: str, run_id: str, data: str) -> None:
        """Make this the one development run of these data with the tag."""
        for run in self.search(stage="develop", data=data, **{tag: "true"}):
            self.client.set_tag(run.info.run_id, tag, "false")
        self.client.set_tag(run_id, tag, "true")


def _create_database(database: Path) -> None:
    """Under another name, so that a killed process leaves no half-made store."""
    database.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        MlflowClient(f"sqlite:///{scratch}/new.db").search_experiments()
        partial = database.with_suffix(".db-new")
        partial.write_bytes((Path(scratch) / "new.db").read_bytes())
        partial.replace(database)
