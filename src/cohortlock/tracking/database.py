"""The local store's file: making it, and following it when its folder has moved."""

import os
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import mlflow
from platformdirs import user_cache_path


def create_database(database: Path) -> None:
    """Under another name, so that a killed process leaves no half-made store."""
    database.parent.mkdir(parents=True, exist_ok=True)
    partial = database.with_suffix(".db-new")
    partial.write_bytes(_empty_database())
    with closing(sqlite3.connect(partial)) as connection, connection:
        default_folder = database.parent / "mlruns" / "0"
        connection.execute("UPDATE experiments SET artifact_location = ?", [str(default_folder)])
    partial.replace(database)


def _empty_database() -> bytes:
    """MLflow takes a second to migrate its way to one, so the user's cache keeps a copy."""
    cached = user_cache_path("cohortlock") / f"empty-store-{mlflow.__version__}.db"
    with suppress(OSError):
        return cached.read_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        mlflow.MlflowClient(f"sqlite:///{scratch}/new.db").search_experiments()
        empty = (Path(scratch) / "new.db").read_bytes()
    with suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        partial = cached.with_suffix(f".{os.getpid()}")
        partial.write_bytes(empty)
        partial.replace(cached)
    return empty


def relocate_artifacts(tracking_uri: str, experiment_id: str, old: str, new: str) -> None:
    """MLflow stores absolute addresses and its client cannot change them, so this uses its table classes."""
    from mlflow.store.tracking.dbmodels.models import SqlExperiment, SqlLoggedModel, SqlRun
    from sqlalchemy import create_engine
    from sqlalchemy.orm import Session

    addresses = {SqlExperiment: "artifact_location", SqlRun: "artifact_uri", SqlLoggedModel: "artifact_location"}
    engine = create_engine(tracking_uri)
    with Session(engine) as session, session.begin():
        for table, column in addresses.items():
            for row in session.query(table).filter_by(experiment_id=int(experiment_id)):
                setattr(row, column, new + getattr(row, column).removeprefix(old))
    engine.dispose()
