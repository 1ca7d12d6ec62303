"""The analysis, from the input files to predictions.csv and result.md."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cohortlock.caveats import Caveat
from cohortlock.data.cohort import Cohort, Source
from cohortlock.data.pins import broken_pins, download_absent
from cohortlock.data.study import Study
from cohortlock.errors import CohortlockError, listed
from cohortlock.model.batch import Data
from cohortlock.model.fitted import Fitted
from cohortlock.report.predictions import Split, predictions_csv
from cohortlock.report.result import Design, Internal, Record, result_md
from cohortlock.validation.cross_validation import cross_predict, fold_aurocs, out_of_fold


def unlabelled(cohort: Cohort, study: Study) -> Data:
    return Data(cohort.omics.values, cohort.omics.features, study.omics.scale, cohort.clinical)


def develop_and_fit(study: Study, design: Design, development: Cohort) -> tuple[Internal, Fitted]:
    """Out-of-fold predictions, and the models fitted on the whole development cohort."""
    data, labels, recipe = unlabelled(development, study), development.labels, design.recipe
    dealt = design.folds.deal(labels)
    rows = Split(study.splits[0], development.ids, labels, out_of_fold(recipe, data, labels, dealt, design.pooling))
    areas = fold_aurocs(cross_predict([recipe], data, labels, dealt)[0], labels, dealt)
    return Internal(rows, areas.mean((1, 2))), Fitted.fit(recipe, data, labels)


def final_evaluation(study: Study, fitted: Fitted, external: Cohort) -> Split:
    """The models are fixed, and are not shown the labels."""
    scored = fitted.predict(unlabelled(external, study), impute_absent=True)
    return Split(study.splits[1], external.ids, external.labels, np.array(list(scored.values())))


def find_inputs(study: Study, folder: Path | None, here: Path) -> dict[str, Path]:
    places = [folder] if folder else [here, Path.cwd(), here / "data", Path.cwd() / "data"]
    folder = next((place for place in places if all((place / file).exists() for file in study.files)), places[0])
    download_absent(study.pins, folder)
    if absent := [file for file in study.files if not (folder / file).exists()]:
        raise CohortlockError(f"Cannot find {listed(absent)} in {folder}. Name their folder with --data.")
    if problem := broken_pins(study.pins, folder):
        raise CohortlockError(problem)
    return {file: folder / file for file in study.files}


def run_analysis(
    study: Study,
    readers: tuple[Callable, Callable, Callable],
    design: Design,
    record: Record,
    caveats: tuple[Caveat, ...],
    software: str,
) -> None:
    here, parser = Path(__file__).resolve().parent, argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, help="the input files' folder (default: this file's, or the current one)")
    parser.add_argument("--out", type=Path, default=here, help="where to write (default: this file's folder)")
    arguments = parser.parse_args()
    try:
        source = Source(study, find_inputs(study, arguments.data, here), *readers)
        development = source.cohort("development")
        internal, fitted = develop_and_fit(study, design, development)
        # The last step, and the only one that reads an external sample.
        external = final_evaluation(study, fitted, source.cohort("external", fitted.levels))
    except CohortlockError as error:
        raise SystemExit(f"error: {error}") from None
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "predictions.csv").write_bytes(predictions_csv(study.views, internal.rows, external).encode())
    (arguments.out / "result.md").write_bytes(
        result_md(study, design, record, caveats, software, internal, external).encode()
    )
    print(f"Wrote predictions.csv and result.md to {arguments.out}")
