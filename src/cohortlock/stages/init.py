"""`init`: draft a study file from a sample table and an omics file."""

import glob
import os
import shlex
from pathlib import Path

from cohortlock.config import Config
from cohortlock.data.draft import draft_study
from cohortlock.errors import CohortlockError
from cohortlock.tracking.workspace import user_path


def main(config: Config) -> None:
    options = config.options
    if not (options.samples and options.omics):
        raise CohortlockError("Name both files: cohortlock init SAMPLES OMICS. Join several of a kind with commas.")
    out = user_path(options.out or "study.yaml")
    if out.exists():
        raise CohortlockError(f"{out} exists. Name a new file with out=.")
    samples, omics = (
        {Path(os.path.relpath(path, out.parent)).as_posix(): path for path in _files(text)}
        for text in (options.samples, options.omics)
    )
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
    found = {part: sorted(glob.glob(str(user_path(part)))) for part in text.split(",")}  # noqa: PTH207
    if absent := [part for part, paths in found.items() if not paths]:
        raise CohortlockError(f"There is no file {absent[0]}.")
    return [Path(path) for paths in found.values() for path in paths]
