"""The MLflow store: one experiment per study, one run per stage."""

import json
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Experiment, InputTag, Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException

from cohortlock.errors import CohortlockError, listed
from cohortlock.formats import FORMAT, Document, current
from cohortlock.tracking.database import create_database, relocate_artifacts
from cohortlock.tracking.launcher import launcher_run, sqlite_file
from cohortlock.tracking.views import DESCRIPTION, DESCRIPTION_TAG, VIEW_TAG, has_our_view, saved_view
from cohortlock.tracking.workspace import Workspace, folder_name

USABLE = ("FINISHED", "active")
FOLDER_TAG = "cohortlock.folder"
ELSEWHERE = "."  # as that tag: its artifacts are not among ours, and do not move with them
LAUNCHED_TAG = "cohortlock.run_id"
USED_TAG = "cohortlock.last_used"  # when a command last gave this run's result again


class Store:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        database = sqlite_file(workspace.tracking_uri)
        self._artifacts = (database.parent if database else workspace.folder) / "mlruns"
        try:
            with workspace.exclusive("store"):  # two processes must not create the database at once
                if database and not database.exists():
                    create_database(database)
                self.client = MlflowClient(workspace.tracking_uri)
                experiments = self._experiments()
                workspace.remember_store()
                if database:
                    self._follow_move(experiments)
                for experiment in experiments:
                    self._dress(experiment)
        except MlflowException as error:
            raise CohortlockError(f"The MLflow store cannot be opened: {error.message[:400]}") from None

    def _experiments(self) -> list[Experiment]:
        return list(self.client.search_experiments(ViewType.ALL, filter_string=f"tags.`{FOLDER_TAG}` LIKE '%'"))

    def _follow_move(self, experiments: list[Experiment]) -> None:
        for experiment in experiments:
            old = experiment.artifact_location
            new = (self._artifacts / experiment.tags[FOLDER_TAG]).as_uri()
            in_place = old in (new, str(self._artifacts / experiment.tags[FOLDER_TAG]))
            is_local = old.startswith("file:") or Path(old).is_absolute()
            if in_place or not is_local or experiment.tags[FOLDER_TAG] == ELSEWHERE:
                continue
            if not self._artifacts.exists():
                raise CohortlockError(
                    f"This store was copied or moved without its files, which were in {old}. "
                    f"Copy the folder mlruns to {self._artifacts} too."
                )
            relocate_artifacts(self.workspace.tracking_uri, experiment.experiment_id, old, new)

    def _dress(self, experiment: Experiment) -> None:
        """With our view and a description, unless it has them."""
        tags = {"mlflow.experimentKind": "custom_model_development", DESCRIPTION_TAG: DESCRIPTION}
        tags = {key: value for key, value in tags.items() if key not in experiment.tags}
        if not has_our_view(experiment.tags):
            tags[VIEW_TAG] = saved_view()
        for key, value in tags.items() if experiment.lifecycle_stage == "active" else ():
            self.client.set_experiment_tag(experiment.experiment_id, key, value)

    def experiment(self, name: str) -> str:
        """Its ID. It is made or restored if need be; and one that MLflow made is used as it is."""
        with self.workspace.exclusive("store"):
            existing = self.client.get_experiment_by_name(name)
            if existing is None:
                served = self.workspace.tracking_uri.startswith(("http", "databricks"))
                place = None if served else (self._artifacts / folder_name(name)).as_uri()
                made = self.client.create_experiment(name, place, {FOLDER_TAG: folder_name(name)})
                existing = self.client.get_experiment(made)
            number = str(existing.experiment_id)
            if existing.lifecycle_stage == "deleted":
                self.client.restore_experiment(number)
            if FOLDER_TAG not in existing.tags:
                among_ours = existing.artifact_location in (
                    str(self._artifacts / number),
                    (self._artifacts / number).as_uri(),
                )
                self.client.set_experiment_tag(number, FOLDER_TAG, number if among_ours else ELSEWHERE)
            self._dress(existing)
            return number

    @contextmanager
    def run(self, study: str, name: str, tags: Mapping[str, str], params: Mapping[str, str]) -> Iterator[str]:
        """A run that is FINISHED only if its block ends well. Only finished runs are ever used."""
        experiment = self.experiment(self._named_experiment() or study)
        run_id = self.client.create_run(experiment, run_name=name[:250], tags={**tags, "study": study}).info.run_id
        try:
            self.log_params(run_id, params)
            yield run_id
        except BaseException as error:
            self.client.set_tag(run_id, "error", f"{type(error).__name__}: {error}"[:500])
            self.client.set_terminated(run_id, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            raise
        self.client.set_terminated(run_id)
        self._tell_launcher(run_id)

    def reuse(self, run: Run) -> str:
        """In place of a new run that would only repeat it. Returns its ID."""
        self.set_tags(run.info.run_id, {USED_TAG: str(int(time.time() * 1000))})
        self._tell_launcher(run.info.run_id)
        return str(run.info.run_id)

    def _tell_launcher(self, run_id: str) -> None:
        if launcher := launcher_run():
            self.client.set_tag(launcher, LAUNCHED_TAG, run_id)

    def _named_experiment(self) -> str | None:
        """That of `mlflow run --experiment-name`, or of MLflow's own variables."""
        if (number := os.environ.get("MLFLOW_EXPERIMENT_ID", "0")) != "0":
            return str(self.client.get_experiment(number).name)
        return os.environ.get("MLFLOW_EXPERIMENT_NAME")

    def is_at_home(self, run: Run) -> bool:
        """Whether it is in the experiment that a new run of its study would go to."""
        return bool(
            self.client.get_experiment(run.info.experiment_id).name == (self._named_experiment() or self.study_of(run))
        )

    def set_tags(self, run_id: str, tags: Mapping[str, str]) -> None:
        if tags:
            self.client.log_batch(run_id, tags=[RunTag(key, value) for key, value in tags.items()])

    def log_params(self, run_id: str, params: Mapping[str, str]) -> None:
        self.client.log_batch(run_id, params=[Param(key, value) for key, value in params.items()])

    def log_metrics(self, run_id: str, metrics: Mapping[str, float | str | None]) -> None:
        """Tokens such as `nonfinite` are left out, since MLflow has no way to hold them."""
        now = int(time.time() * 1000)
        numbers = [Metric(key, value, now, 0) for key, value in metrics.items() if isinstance(value, int | float)]
        self.client.log_batch(run_id, numbers)

    def log_dataset(self, run_id: str, name: str, digest: str, context: str, files: Mapping[str, str]) -> None:
        dataset = Dataset(name, digest, "local", json.dumps({"uri": ", ".join(files)}), profile=json.dumps(files))
        self.client.log_inputs(run_id, [DatasetInput(dataset, [InputTag("mlflow.data.context", context)])])

    def log_files(self, run_id: str, files: Mapping[str, str | Document]) -> None:
        """Text as it is; a dictionary as a JSON document with the format's number."""
        with tempfile.TemporaryDirectory() as scratch:
            for name, content in files.items():
                text = content if isinstance(content, str) else json.dumps({"format": FORMAT} | content, indent=1)
                (Path(scratch) / name).parent.mkdir(parents=True, exist_ok=True)
                (Path(scratch) / name).write_bytes(text.encode())
            self.client.log_artifacts(run_id, scratch)

    def text(self, run_id: str, name: str) -> str:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                return Path(self.client.download_artifacts(run_id, name, scratch)).read_bytes().decode()
            except (MlflowException, OSError):
                raise CohortlockError(f"The artifact {name} of run {run_id} is missing from the store.") from None

    def document(self, run_id: str, name: str) -> Document:
        return current(name, self.stored_document(run_id, name), f"{name} of run {run_id}")

    def stored_document(self, run_id: str, name: str) -> Document:
        """In whichever format it was written."""
        try:
            document = json.loads(self.text(run_id, name))
        except ValueError:
            document = None
        if not isinstance(document, dict) or "format" not in document:
            raise CohortlockError(f"The artifact {name} of run {run_id} is damaged. Restore it from a backup.")
        return document

    def search(self, **tags: str) -> list[Run]:
        """Finished runs with these tags, the last to be made or used first."""
        runs = [run for run in self.history(**tags) if (run.info.status, run.info.lifecycle_stage) == USABLE]
        return sorted(runs, key=lambda run: -int(run.data.tags.get(USED_TAG, run.info.start_time)))

    def study_of(self, run: Run) -> str:
        return str(run.data.tags.get("study") or self.client.get_experiment(run.info.experiment_id).name)

    def history(self, **tags: str) -> list[Run]:
        """Every run with these tags, failed and deleted ones too."""
        query = " AND ".join(
            ["tags.recipe_key LIKE '%'", *(f"tags.`{key}` = '{value}'" for key, value in tags.items())]
        )
        experiments = [experiment.experiment_id for experiment in self._experiments()]
        runs: list[Run] = []
        token = None
        while experiments:
            page = self.client.search_runs(experiments, query, ViewType.ALL, page_token=token)
            runs += page
            token = page.token
            if not token:
                break
        return runs

    def find(self, prefix: str, *stages: str) -> Run:
        """The finished run whose ID starts with `prefix`. A run made by `mlflow run` stands for the one it started."""
        everywhere = [experiment.experiment_id for experiment in self.client.search_experiments()]
        launchers = self.client.search_runs(everywhere, f"tags.`{LAUNCHED_TAG}` LIKE '%'", ViewType.ALL)
        stands_for = {run.info.run_id: run.info.run_id for run in self.history()}
        stands_for |= {run.info.run_id: run.data.tags[LAUNCHED_TAG] for run in launchers}
        matching = sorted({target for run_id, target in stands_for.items() if run_id.startswith(prefix.lower())})
        if len(matching) != 1:
            problem = f"it starts {listed(matching)}" if matching else "no run's ID starts with it"
            raise CohortlockError(f"run_id={prefix} must name one run, but {problem}.")
        run = self.client.get_run(matching[0])
        if (run.info.status, run.info.lifecycle_stage) != USABLE:
            raise CohortlockError(f"Run {matching[0]} did not finish, or was deleted.")
        stage = run.data.tags["stage"]
        if stage not in stages:
            raise CohortlockError(f"Run {matching[0]} is of the stage {stage!r}; this command takes {listed(stages)}.")
        return run
