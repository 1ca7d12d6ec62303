"""Finding the lock that a request means."""

from cohortlock.commands.project import Project, open_project, project_of, read_development
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command
from cohortlock.core.registry import recipe_key
from cohortlock.errors import CohortlockError
from cohortlock.seal.lock import Lock
from cohortlock.tracking.logbook import load_lock, run_config
from cohortlock.tracking.store import Store


def open_locked(request: Request) -> tuple[Project, Lock]:
    """That of `run_id=`, else the latest for these development data. The project reads missing values as it did."""
    project = open_project(request)
    store = project.logbook.store
    if request.options.run_id:
        lock = lock_by_id(request, store, request.options.run_id)
    elif runs := _lock_runs(project):
        lock = _first_named(request, store, runs)
    else:
        raise CohortlockError(
            "There is no lock for these development data. If there was one, the data have changed since. "
            f"Make one with: {next_command(request, 'run')}"
        )
    return _with_missing(project, lock.study.samples.missing), lock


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
    """Newest first. Failing any, those that had these data with another list of spellings for a missing value."""
    store = project.logbook.store
    if runs := store.search(stage="lock", data=project.data.identity.digest):
        return [run.info.run_id for run in runs]
    digests: dict[tuple[str, ...], str | None] = {}
    run_ids = []
    for run in store.search(stage="lock"):
        missing = run_config(store, run.info.run_id).study.samples.missing
        if missing not in digests:
            try:
                digests[missing] = _with_missing(project, missing).data.identity.digest
            except CohortlockError:  # these data cannot be read that way, so it is no lock of theirs
                digests[missing] = None
        if run.data.tags["data"] == digests[missing]:
            run_ids.append(run.info.run_id)
    return run_ids


def _with_missing(project: Project, spellings: tuple[str, ...]) -> Project:
    location = project.data.inputs.location.with_missing(spellings)
    if location == project.data.inputs.location:
        return project
    return project_of(project.request, project.workspace, read_development(project.request, location))
