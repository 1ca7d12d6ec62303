"""The migration of runs that 0.1.0 logged: they gain today's params, names, tags and links. No artifact changes."""

from collections import defaultdict

from mlflow.entities import Run

from cohortlock.core.registry import recipe_label
from cohortlock.errors import CohortlockError
from cohortlock.tracking.history import retell
from cohortlock.tracking.logbook import run_config, run_title
from cohortlock.tracking.naming import Params, run_name, run_params
from cohortlock.tracking.store import Store


def upgrade_runs(store: Store) -> None:
    by_study: dict[str, list[Run]] = defaultdict(list)
    for run in sorted(store.search(), key=lambda run: run.info.start_time):
        by_study[store.study_of(run)].append(run)
    for study, runs in by_study.items():
        if any("study" not in run.data.tags for run in runs):
            _upgrade(store, study, runs)
            retell(store, [run for run in store.search() if store.study_of(run) == study])


def _upgrade(store: Store, study: str, runs: list[Run]) -> None:
    """A run that someone has renamed keeps its name."""
    first: Params = {}
    primary = None
    for position, run in enumerate(runs):
        tags = run.data.tags
        if "study" in tags:
            continue
        try:
            config = run_config(store, run.info.run_id)
        except CohortlockError:  # whatever needs that file will say so
            continue
        params = run_params(config)
        first = first or params
        primary = config.recipe if tags.get("primary") == "true" or primary is None else primary
        store.log_params(run.info.run_id, {key: value for key, value in params.items() if key not in run.data.params})
        new = {"study": study}
        if run.info.run_name.removeprefix(f"{tags['stage']}: ").startswith(recipe_label(config.recipe).split("/")[0]):
            new["mlflow.runName"] = run_name(config, tags["stage"], run_title(tags, runs[:position]), primary, first)
        store.set_tags(run.info.run_id, new)
