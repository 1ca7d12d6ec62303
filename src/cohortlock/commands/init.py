"""`init`: draft a study file, or an external cohort's part of one, from a sample table and an omics file."""

import os
import shlex
from pathlib import Path

from cohortlock.commands.project import study_path
from cohortlock.commands.request import Request
from cohortlock.errors import CohortlockError
from cohortlock.readers.drafting.draft import draft_external, draft_study
from cohortlock.readers.drafting.survey import survey_files
from cohortlock.readers.paths import files_named
from cohortlock.tracking.launcher import user_path


def main(request: Request) -> None:
    options = request.options
    if not (options.samples and options.omics):
        raise CohortlockError("Name both files: cohortlock init SAMPLES OMICS. Join several of a kind with commas.")
    if options.cohort:
        folder = study_path(options.study).parent if request.names_study else user_path(".")
        survey = survey_files(_files(options.samples, folder), _patterns(options.omics, folder), folder)
        print(draft_external(options.cohort, survey), end="")
        return
    out = user_path(options.out or "study.yaml")
    if out.exists():
        raise CohortlockError(f"{out} exists. Name a new file with out=.")
    out.parent.mkdir(parents=True, exist_ok=True)
    samples = _files(options.samples, out.parent)
    survey = survey_files(samples, _patterns(options.omics, out.parent), out.parent)
    name = out.stem if out.stem != "study" else (out.parent / samples[0]).resolve().parent.name or "study"
    out.write_text(draft_study(name, survey), "utf-8")
    for doubt in survey.doubts():
        print(f"Please confirm {doubt}")
    print(f"Wrote {out}. Fill in its outcome, covariates and split, then:")
    print(shlex.join(["cohortlock", "inspect", f"study={options.out or out.name}"]))


def _patterns(text: str, folder: Path) -> list[str]:
    """One file or pattern, or several joined by commas, as a study file in `folder` names them."""
    parts = [text] if os.path.isfile(user_path(text)) else text.split(",")  # noqa: PTH113
    names = [Path(os.path.relpath(user_path(part), folder)).as_posix() for part in parts]
    for part, name in zip(parts, names, strict=True):
        if not files_named(name, folder):
            raise CohortlockError(f"There is no file {part}.")
    return names


def _files(text: str, folder: Path) -> list[str]:
    return [file for pattern in _patterns(text, folder) for file in files_named(pattern, folder)]
