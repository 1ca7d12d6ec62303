"""Which source and libraries are running."""

import hashlib
import json
import platform
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from cohortlock import __version__
from cohortlock.schema import digest

PACKAGE = Path(__file__).resolve().parents[1]
LIBRARIES = ("numpy", "numba", "pandas", "pyarrow", "scipy", "scikit-learn", "lightgbm", "shap", "mlflow", "hydra-core")


def _git() -> tuple[str | None, bool | None]:
    """The commit, and whether the tree had changes. The ledger is no part of the code."""

    def ask(*words: str) -> str:
        return subprocess.run(["git", *words], cwd=PACKAGE, capture_output=True, text=True, check=True).stdout.strip()

    try:
        ask("ls-files", "--error-unmatch", "cli.py")  # fails for a copy installed inside someone else's repository
        return ask("rev-parse", "HEAD"), bool(ask("status", "--porcelain", "--", ":/", ":(top,exclude)ledger.yaml"))
    except (OSError, subprocess.CalledProcessError):
        origins = (found.read_text("direct_url.json") for found in metadata.distributions(name="cohortlock"))
        return json.loads(next(origins, None) or "{}").get("vcs_info", {}).get("commit_id"), None


@cache
def provenance() -> dict[str, Any]:
    modules = {
        path.relative_to(PACKAGE).as_posix(): hashlib.sha256(path.read_text("utf-8").encode()).hexdigest()[:12]
        for path in sorted(PACKAGE.rglob("*.py"))
    }
    libraries = {"python": platform.python_version()} | {name: metadata.version(name) for name in LIBRARIES}
    commit, dirty = _git()
    return {
        "version": __version__,
        "commit": commit,
        "dirty": dirty,
        "source": digest(modules),
        "environment": digest(libraries),
        "libraries": libraries,
        "modules": modules,
    }


def code_name(known: dict[str, Any]) -> str:
    """How to get this code again."""
    if not known["commit"]:
        return f"cohortlock {known['version']} (source {known['source']})"
    return f"commit {known['commit']}" + " with uncommitted changes" * bool(known["dirty"])
