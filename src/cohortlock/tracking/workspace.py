"""The working folder, which holds mlflow.db, mlruns/, outputs/ and the ledger."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from cohortlock.errors import CohortlockError
from cohortlock.schema import digest
from cohortlock.tracking.launcher import in_temporary_copy, sqlite_file, user_path


@dataclass(frozen=True)
class Workspace:
    folder: Path
    tracking_uri: str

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
        database = str(folder / "mlflow.db").replace("%", "%25").replace("?", "%3F")
        return cls(folder, uri or f"sqlite:///{database}")

    def exclusive(self, what: str) -> BaseFileLock:
        """A lock between processes, released when its holder ends, however it ends."""
        (self.folder / ".cohortlock").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".cohortlock" / f"{what}.lock")


def folder_name(name: str) -> str:
    """A study's name, made safe for a path without becoming another study's."""
    safe = re.sub(r"[^\w.-]+", "_", name).strip("._-")
    return safe if safe == name else f"{safe}-{digest(name)[:6]}".lstrip("-")
