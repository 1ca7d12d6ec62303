"""The working folder, which holds mlflow.db, mlruns/, outputs/ and the ledger."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from cohortlock.errors import CohortlockError
from cohortlock.schema import digest
from cohortlock.tracking.launcher import in_temporary_copy, launcher_run, sqlite_file, user_path

STORE_NOTE = ".cohortlock/store"


@dataclass(frozen=True)
class Workspace:
    folder: Path
    tracking_uri: str
    typed_in: Path | None = None  # the current folder, if neither `workdir=` nor `mlflow run` overrides it

    @classmethod
    def find(cls, workdir: str | None) -> "Workspace":
        uri = os.environ.get("MLFLOW_TRACKING_URI", "")
        store = sqlite_file(uri)
        default = store.parent if store else Path.cwd()
        folder = user_path(workdir) if workdir else default
        if folder.is_relative_to(Path.cwd()) and in_temporary_copy():
            raise CohortlockError(
                "This is a temporary clone, where the results and the ledger would be lost. "
                'Add -P overrides="workdir=/a/lasting/folder".'
            )
        database = str(_database_of(folder)).replace("%", "%25").replace("?", "%3F")
        return cls(folder, uri or f"sqlite:///{database}", None if workdir or launcher_run() else Path.cwd())

    def remember_store(self) -> None:
        """`mlflow run` keeps its store where it was typed, and a later command has only `workdir=` to go by."""
        database = sqlite_file(self.tracking_uri)
        if database and database.parent != self.folder:
            (self.folder / STORE_NOTE).write_text(str(database), "utf-8")

    def exclusive(self, what: str) -> BaseFileLock:
        return exclusive(self.folder, what)


def exclusive(folder: Path, what: str) -> BaseFileLock:
    """A lock between processes, released when its holder ends, however it ends."""
    (folder / ".cohortlock").mkdir(parents=True, exist_ok=True)
    return FileLock(folder / ".cohortlock" / f"{what}.lock")


def _database_of(folder: Path) -> Path:
    own = folder / "mlflow.db"
    if own.exists() or not (folder / STORE_NOTE).exists():
        return own
    remembered = Path((folder / STORE_NOTE).read_text("utf-8"))
    return remembered if remembered.is_file() else own


def folder_name(name: str) -> str:
    """A study's name, made safe for a path without becoming another study's."""
    safe = re.sub(r"[^\w.-]+", "_", name).strip("._-")
    return safe if safe == name else f"{safe}-{digest(name)[:6]}".lstrip("-")
