"""The working folder, which holds mlflow.db, mlruns/, outputs/ and the ledger."""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock

from cohortlock.errors import CohortlockError
from cohortlock.schema import digest

RESULTS = ("figures", "tables", "report.html", "summary.json", "submission")


def folder_name(name: str) -> str:
    """A study's name, made safe for a path without becoming another study's."""
    safe = re.sub(r"[^\w.-]+", "_", name).strip("._-")
    return safe if safe == name else f"{safe}-{digest(name)[:6]}".lstrip("-")


def sqlite_file(uri: str) -> Path | None:
    return (
        Path(unquote(uri.removeprefix("sqlite:///").partition("?")[0])).resolve()
        if uri.startswith("sqlite:///")
        else None
    )


def _in_temporary_clone() -> bool:
    """`mlflow run` of a git address works in a folder from `mkdtemp`, which does not last."""
    here, scratch = Path.cwd().resolve(), Path(tempfile.gettempdir()).resolve()
    made = here.parent == scratch and re.fullmatch(r"tmp\w{8}", here.name)
    return bool(made and "MLFLOW_RUN_ID" in os.environ and (here / ".git" / "FETCH_HEAD").exists())


def user_path(text: str) -> Path:
    """A path as its user meant it. `mlflow run` moves to the project's folder, but its store stays with the caller."""
    path, store = Path(text).expanduser(), sqlite_file(os.environ.get("MLFLOW_TRACKING_URI", ""))
    if store and "MLFLOW_RUN_ID" in os.environ and (_in_temporary_clone() or (store.parent / path).exists()):
        path = store.parent / path
    return path.resolve()


@dataclass(frozen=True)
class Workspace:
    folder: Path
    tracking_uri: str

    @classmethod
    def find(cls, workdir: str | None) -> "Workspace":
        uri = os.environ.get("MLFLOW_TRACKING_URI", "")
        store = sqlite_file(uri)
        folder = user_path(workdir) if workdir else store.parent if store else Path.cwd()
        if _in_temporary_clone() and folder.is_relative_to(Path.cwd()):
            raise CohortlockError(
                "This is a temporary clone, where the results and the ledger would be lost. "
                'Add -P overrides="workdir=/a/lasting/folder".'
            )
        database = str(folder / "mlflow.db").replace("%", "%25").replace("?", "%3F")
        return cls(folder, uri or f"sqlite:///{database}")

    def exclusive(self, what: str) -> FileLock:
        """A lock between processes, released when its holder ends, however it ends."""
        (self.folder / ".cohortlock").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".cohortlock" / f"{what}.lock")

    def publish(self, built: Path, target: Path, *, whole: bool) -> None:
        """Move results into `target`. Each appears complete or not at all. `whole` removes those not rebuilt."""
        with self.exclusive("outputs"):
            incoming, retired = target / ".incoming", target / ".retired"
            self._clear(target)
            shutil.copytree(built, incoming)
            retired.mkdir()
            for name in RESULTS:
                if (target / name).exists() and ((incoming / name).exists() or (whole and name != "submission")):
                    (target / name).rename(retired / name)
                if (incoming / name).exists():
                    (incoming / name).rename(target / name)
            self._clear(target)

    @staticmethod
    def _clear(target: Path) -> None:
        """Finish a swap, even an interrupted one. Files that a user put beside the submission stay there."""
        old, new = target / ".retired" / "submission", target / "submission"
        if old.exists() and not new.exists():
            old.rename(new)
        for file in old.iterdir() if old.exists() else ():
            if not (new / file.name).exists():
                file.rename(new / file.name)
        for scratch in (".incoming", ".retired"):
            shutil.rmtree(target / scratch, ignore_errors=True)
