"""The local store's file: making it, and following it when its folder has moved."""

import tempfile
from pathlib import Path

from mlflow import MlflowClient


def create_database(database: Path) -> None:
    """Under another name, so that a killed process leaves no half-made store."""
    database.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        MlflowClient(f"sqlite:///{scratch}/new.db").search_experiments()
        partial = database.with_suffix(".db-new")
        partial.write_bytes((Path(scratch) / "new.db").read_bytes())
        partial.replace(database)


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
