"""Finding the lock that a request means."""

from dataclasses import replace

from cohortlock.commands.project import Project, open_project, project_of, read_development
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command
from cohortlock.core.registry import recipe_key
from cohortlock.errors import CohortlockError
from cohortlock.seal.lock import Lock
from cohortlock.tracking.documents import RunConfig
from cohortlock.tracking.launcher import sqlite_file
from cohortlock.tracking.logbook import load_lock, run_config
from cohortlock.tracking.store import Store


def open_locked(request: Request) -> tuple[Project, Lock]:
    """That of `run_id=`, else the latest for these development data. The project reads the data as it did."""
    project = open_project(request)
    request = project.request
    store = project.logbook.store
    if request.options.run_id:
        lock = lock_by_id(request, store, request.options.run_id)
    elif runs := _lock_runs(project):
        lock = _first_named(request, store, runs)
    else:
        raise CohortlockError(
            f"There is no lock for these development data. {_why_no_lock(project)} "
            f"Make one with: {next_command(request, 'run')}"
        )
    project = _as_locked(project, run_config(store, lock.run_id))
    return replace(project, logbook=replace(project.logbook, sites=lock.development.sites)), lock


def _why_no_lock(project: Project) -> str:
    store = project.logbook.store
    same_data = store.history(stage="lock", data=project.data.identity.digest)
    if deleted := [run for run in same_data if run.info.lifecycle_stage == "deleted"]:
        return f"The lock {deleted[0].info.run_id} was deleted in MLflow, alone or with its experiment: restore it."
    if others := store.search(stage="lock", data=project.data.identity.digest):
        study = run_config(store, others[0].info.run_id).study
        return f"The lock {others[0].info.run_id} is for the study {study.name!r}, with {study.omics.scale} values."
    if earlier := project.logbook.own(store.search(stage="lock")):
        return f"The data have changed since the lock {earlier[0].info.run_id}."
    database = sqlite_file(project.workspace.tracking_uri)
    return f"The store {database or 'on the tracking server'} has none of this study."


def lock_by_id(request: Request, store: Store, prefix: str) -> Lock:
    """From a lock's run, or the development or final run that goes with it."""
    run = store.find(prefix, "lock", "develop", "final")
    run_id = run.info.run_id
    if run.data.tags["stage"] != "develop":
        return _first_named(request, store, [run.data.tags.get("lock_run", run_id)])
    if locks := store.search(stage="lock", development_run=run_id):
        return _first_named(request, store, [lock.info.run_id for lock in locks])
    raise CohortlockError(f"Run {run_id} is not locked. First: {next_command(request, 'lock', f'run_id={run_id}')}")


def _first_named(request: Request, store: Store, run_ids: list[str]) -> Lock:
    """The first lock; or the first of a recipe that the request names, if it names any."""
    for run_id in run_ids:
        config = run_config(store, run_id)
        named = map(recipe_key, request.recipes(config.study.omics.scale))
        if not request.names_recipe or recipe_key(config.recipe) in named:
            return load_lock(store, run_id)
    raise CohortlockError(
        "Refused. The recipe that you named is not locked, and only a lock can score. Use `lock` first."
    )


def _lock_runs(project: Project) -> list[str]:
    """Newest first. Failing any, those that had these data with other features, or read otherwise."""
    store = project.logbook.store
    if runs := project.logbook.own(store.search(stage="lock", data=project.data.identity.digest)):
        return [run.info.run_id for run in runs]
    digests: dict[object, str | None] = {}
    run_ids = []
    for run in project.logbook.own(store.search(stage="lock")):
        config = run_config(store, run.info.run_id)
        reading = (config.study.samples.missing, config.study.omics.conventions, config.features)
        if reading not in digests:
            try:
                digests[reading] = _as_locked(project, config).data.identity.digest
            except CohortlockError:  # these data cannot be read that way, so it is no lock of theirs
                digests[reading] = None
        if run.data.tags["data"] == digests[reading]:
            run_ids.append(run.info.run_id)
    return run_ids


def _as_locked(project: Project, locked: RunConfig) -> Project:
    inputs = project.data.inputs
    location = inputs.location.as_locked(locked.study, locked.features)
    if (location.study, locked.features) == (inputs.study, inputs.features):
        return project
    return project_of(project.request, project.workspace, read_development(project.request, location))
