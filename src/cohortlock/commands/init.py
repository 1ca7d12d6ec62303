"""`init`: draft a study file, or an external cohort's part of one, from a sample table and an omics file."""

import glob
import os
import shlex
from pathlib import Path

from cohortlock.commands.project import study_path
from cohortlock.commands.request import Request
from cohortlock.errors import CohortlockError
from cohortlock.readers.draft import draft_external, draft_study
from cohortlock.tracking.launcher import user_path


def main(request: Request) -> None:
    options = request.options
    if not (options.samples and options.omics):
        raise CohortlockError("Name both files: cohortlock init SAMPLES OMICS. Join several of a kind with commas.")
    if options.cohort:
        folder = study_path(options.study).parent if request.names_study else user_path(".")
        files = (_by_relative_name(_files(names), folder) for names in (options.samples, options.omics))
        print(draft_external(options.cohort, *files), end="")
        return
    out = user_path(options.out or "study.yaml")
    if out.exists():
        raise CohortlockError(f"{out} exists. Name a new file with out=.")
    samples = _by_relative_name(_files(options.samples), out.parent)
    omics = _by_relative_name(_files(options.omics), out.parent)
    name = out.stem if out.stem != "study" else next(iter(samples.values())).parent.name or "study"
    text = draft_study(name, samples, omics)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(text, "utf-8")
    print(f"Wrote {out}. Fill in its outcome, covariates and split, then:")
    print(shlex.join(["cohortlock", "inspect", f"study={options.out or out.name}"]))


def _files(text: str) -> list[Path]:
    """One file, or several joined by commas or matched by a pattern."""
    if user_path(text).is_file():
        return [user_path(text)]
    paths: list[Path] = []
    for part in text.split(","):
        matching = sorted(glob.glob(str(user_path(part))))  # noqa: PTH207
        if not matching:
            raise CohortlockError(f"There is no file {part}.")
        paths += map(Path, matching)
    return paths


def _by_relative_name(paths: list[Path], folder: Path) -> dict[str, Path]:
    return {Path(os.path.relpath(path, folder)).as_posix(): path for path in paths}
