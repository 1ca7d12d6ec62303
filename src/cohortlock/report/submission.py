"""The four files."""

import dataclasses
import os
import platform
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cohortlock.caveats import Caveat
from cohortlock.data.cohort import Source
from cohortlock.data.study import Study
from cohortlock.report import standalone
from cohortlock.report.flatten import FlatFile
from cohortlock.report.predictions import Split, predictions_csv
from cohortlock.report.result import Design, Internal, Record, result_md, warnings_of

FILES = ("predictions.csv", "result.md", "analysis.py", "environment.txt")
DISTRIBUTIONS = {
    "bs4": ["beautifulsoup4"],
    "sklearn": ["scikit-learn"],
    "pooch": ["pooch", "tqdm"],
    "xgboost": ["xgboost", "xgboost-cpu"],
}
SCRIPT = '''"""Recomputes predictions.csv and result.md from the study's input files.
{warnings}
    python analysis.py [--data DIR] [--out DIR]

The settings and `run_analysis`, which gives the order of the steps, are at the end. Above them are the readers, the
recipe, cross-validation, the metrics and the writers. Model code handles a batch of fits at once: F fits, n samples,
m training rows of a fit, t scored rows, p features, k selected columns.
"""

{modules}


# {rule}
# The locked settings.

STUDY = {study}
READERS = {readers}
DESIGN = {design}
SOFTWARE = {software!r}
# Not recomputed: the history of this analysis, frozen when the external cohort was first scored with it.
RECORD = {record}
CAVEATS = {caveats}

if __name__ == "__main__":
    run_analysis(STUDY, READERS, DESIGN, RECORD, CAVEATS, SOFTWARE)
'''


def submission_files(
    source: Source, design: Design, record: Record, caveats: tuple[Caveat, ...], internal: Internal, external: Split
) -> dict[str, str]:
    study, flat = _portable(source, record), FlatFile()
    settings = {
        "study": flat.literal(study, defaults=False),
        "readers": flat.literal((source.text, source.read_samples, source.read_omics)),
        "design": flat.literal(design),
        "caveats": flat.literal(caveats, defaults=False),
        "record": flat.literal(record),
    }
    flat.add(standalone.__name__)
    names = [name for library in flat.third_party() for name in DISTRIBUTIONS.get(library, [library])]
    direct = sorted(canonicalize_name(name) for name in names if any(metadata.distributions(name=name)))
    python, versions = f"Python {platform.python_version()}", _closure(direct)
    software = ", ".join([python, *(f"{name} {versions[name]}" for name in direct)])
    warnings = warnings_of(study, record)
    script = SCRIPT.format(
        warnings="".join(f"\n{w}\n" for w in warnings),
        modules=flat.source(),
        rule="-" * 118,
        software=software,
        **settings,
    )
    pins = [f"# {line}" for line in (python, *warnings)] + [f"{name}=={versions[name]}" for name in sorted(versions)]
    texts = [
        predictions_csv(study.views, internal.rows, external),
        result_md(study, design, record, caveats, software, internal, external),
        script,
        "\n".join(pins) + "\n",
    ]
    return dict(zip(FILES, texts, strict=True))


def _portable(source: Source, record: Record) -> Study:
    """The study with no path of this computer in it: files go by name, with folders only to tell them apart."""
    study, paths = source.study, {file: Path(os.path.normpath(path)) for file, path in source.paths.items()}
    names = {file: path.name for file, path in paths.items()}
    if len(set(names.values())) < len(set(paths.values())):
        names = {
            file: path.relative_to(os.path.commonpath(list(paths.values()))).as_posix() for file, path in paths.items()
        }
    return dataclasses.replace(
        study,
        samples=dataclasses.replace(study.samples, files=tuple(names[file] for file in study.samples.files)),
        omics=dataclasses.replace(study.omics, files=tuple(names[file] for file in study.omics.files)),
        pins=() if record.unpinned else study.pins,
    )


def _closure(names: list) -> dict[str, str]:
    """The installed versions of these distributions and of all that they require."""
    versions, queue = {}, list(names)
    while queue:
        if (name := str(canonicalize_name(queue.pop()))) not in versions:
            versions[name] = metadata.version(name)
            needs = map(Requirement, metadata.requires(name) or [])
            queue += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return versions
