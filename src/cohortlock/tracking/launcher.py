"""What changes when `mlflow run` starts a command: it moves to the project's folder, which may be a temporary copy."""

import os
from functools import cache
from pathlib import Path
from urllib.parse import unquote


def launcher_run() -> str | None:
    """The run that `mlflow run` made for this command."""
    return os.environ.get("MLFLOW_RUN_ID")


def sqlite_file(uri: str) -> Path | None:
    if not uri.startswith("sqlite:///"):
        return None
    return Path(unquote(uri.removeprefix("sqlite:///").partition("?")[0])).resolve()


def in_temporary_copy() -> bool:
    """Whether MLflow fetched the project, from a git address or an archive, into a folder that will not last."""
    run_id = launcher_run()
    source = run_id and _project_source(os.environ.get("MLFLOW_TRACKING_URI"), run_id)
    if not source:
        return False
    repository, _, subfolder = source.removeprefix("file://").partition("#")
    return Path(repository, subfolder).resolve() != Path.cwd().resolve()


@cache
def _project_source(tracking_uri: str | None, run_id: str) -> str | None:
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    try:
        tags = MlflowClient(tracking_uri).get_run(run_id).data.tags
    except MlflowException:  # opening the store will say why
        return None
    return tags.get("mlflow.source.name") if tags.get("mlflow.source.type") == "PROJECT" else None


def user_path(text: str) -> Path:
    """A path as its user meant it. The store of `mlflow run` stays in the caller's folder, and so shows it."""
    path = Path(text).expanduser()
    store = sqlite_file(os.environ.get("MLFLOW_TRACKING_URI", ""))
    if store and launcher_run() and ((store.parent / path).exists() or in_temporary_copy()):
        path = store.parent / path
    return path.resolve()
