"""Which source and libraries are running."""

import hashlib
import json
import platform
import subprocess
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

from cohortlock import __version__
from cohortlock.schema import digest

PACKAGE = Path(__file__).resolve().parent
LIBRARIES = ["numpy", "numba", "pandas", "pyarrow", "scipy", "scikit-learn", "lightgbm", "xgboost", "xgboost-cpu"]
LIBRARIES += ["shap", "mlflow", "hydra-core"]


@dataclass(frozen=True)
class Provenance:
    version: str
    commit: str | None
    dirty: bool | None  # whether the tree had changes
    source: str  # a digest of `modules`
    environment: str  # and of `libraries`
    libraries: dict[str, str]
    modules: dict[str, str]  # a hash of each

    @property
    def name(self) -> str:
        """How to get this code again."""
        if not self.commit:
            return f"cohortlock {self.version} (source {self.source})"
        return f"commit {self.commit} with uncommitted changes" if self.dirty else f"commit {self.commit}"


@cache
def provenance() -> Provenance:
    modules = {
        path.relative_to(PACKAGE).as_posix(): hashlib.sha256(path.read_text("utf-8").encode()).hexdigest()[:12]
        for path in sorted(PACKAGE.rglob("*.py"))
    }
    installed = [name for name in LIBRARIES if any(metadata.distributions(name=name))]
    libraries = {"python": platform.python_version()} | {name: metadata.version(name) for name in installed}
    commit, dirty = _git()
    return Provenance(__version__, commit, dirty, digest(modules), digest(libraries), libraries, modules)


def _git() -> tuple[str | None, bool | None]:
    """The commit, and whether the tree had changes. The ledger is no part of the code."""

    def ask(*words: str) -> str:
        return subprocess.run(["git", *words], cwd=PACKAGE, capture_output=True, text=True, check=True).stdout.strip()

    try:
        ask("ls-files", "--error-unmatch", "cli.py")  # fails for a copy installed inside someone else's repository
        return ask("rev-parse", "HEAD"), bool(ask("status", "--porcelain", "--", ":/", ":(top,exclude)ledger.yaml"))
    except (OSError, subprocess.CalledProcessError):
        origins = (installed.read_text("direct_url.json") for installed in metadata.distributions(name="cohortlock"))
        return json.loads(next(origins, None) or "{}").get("vcs_info", {}).get("commit_id"), None
