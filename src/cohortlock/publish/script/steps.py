"""What analysis.py does around the models: finding its inputs, and cross-validating one fold at a time."""

import argparse
import hashlib
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortlock.core.clinical import levels_of
from cohortlock.core.data import Bools, Floats, Ints, Measurements, Scale
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.model import fit_model
from cohortlock.core.pooling import mean_of_repeats
from cohortlock.core.recipe import Recipe
from cohortlock.core.sites import Sites, within_site_aurocs
from cohortlock.core.views import VIEWS, View
from cohortlock.readers.download import download, downloader
from cohortlock.readers.identity import cohort_digest

Columns = dict[str, pd.Series]


class Cohort(NamedTuple):
    ids: list[str]
    data: Measurements
    labels: Ints


def find_folders(files: list[str]) -> tuple[Path, Path]:
    here = Path(__file__).resolve().parent
    places = [here, Path.cwd(), here / "data", Path.cwd() / "data"]
    holding = [place for place in places if all((place / file).exists() for file in files)]
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, default=[*holding, here][0], help="the folder of the input files")
    parser.add_argument("--out", type=Path, default=here, help="where to write (default: beside this file)")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    return arguments.data, arguments.out


def require_hashes(folder: Path, hashes: dict[str, str]) -> None:
    for file, sha256 in hashes.items():
        if not (folder / file).is_file() or hashlib.sha256((folder / file).read_bytes()).hexdigest() != sha256:
            sys.exit(f"error: {folder / file} is absent, or its SHA-256 is not {sha256}. Name its folder with --data.")


def download_absent(folder: Path, hashes: dict[str, str], addresses: dict[str, str]) -> None:
    for file in (file for file in addresses if not (folder / file).exists()):
        download(addresses[file], folder / file, hashes[file], downloader())


def as_cohort(omics: pd.DataFrame, scale: Scale, covariates: Columns, positive: pd.Series, digest: str) -> Cohort:
    """The digest shows that this is what was scored."""
    omics = omics.loc[positive.index].sort_index(axis=1)
    clinical = {name: column.to_numpy() for name, column in covariates.items()}
    data = Measurements(np.ascontiguousarray(omics, float), list(omics.columns), scale, clinical)
    cohort = Cohort(list(omics.index), data, positive.to_numpy(int))
    if cohort_digest(*cohort) != digest:
        sys.exit("error: the files were read otherwise than when this script was made.")
    return cohort


def predict_folds(recipe: Recipe, cohort: Cohort, folds: Ints, trains: Bools) -> dict[View, Floats]:
    """Each fold's model sees only those whom `trains` marks for it."""
    categories = levels_of(cohort.data.covariates)  # only their names and order
    predicted = {view: np.empty(len(folds)) for view in VIEWS}
    for fold, training in enumerate(trains):
        model = fit_model(recipe, cohort.data.take(training), cohort.labels[training], categories)
        for view, probability in model.predict(cohort.data.take(folds == fold)).items():
            predicted[view][folds == fold] = probability
    return predicted


def mean_fold_aurocs(recipe: Recipe, cohort: Cohort, dealt: Ints) -> dict[View, float]:
    areas: dict[View, list[Floats]] = {view: [] for view in VIEWS}
    for folds in dealt:
        held_out = folds == np.unique(folds)[:, None]
        for view, probability in predict_folds(recipe, cohort, folds, ~held_out).items():
            areas[view] += [auroc(cohort.labels[held], probability[held]) for held in held_out]
    return {view: float(np.mean(areas[view])) for view in VIEWS}


def mean_site_aurocs(recipe: Recipe, cohort: Cohort, dealt: Ints, sites: Sites) -> dict[View, float]:
    repeats = [predict_folds(recipe, cohort, folds, folds != np.unique(folds)[:, None]) for folds in dealt]
    by_view = {view: np.array([repeat[view] for repeat in repeats]) for view in VIEWS}
    return {view: float(within_site_aurocs(by_view[view], cohort.labels, dealt, sites).mean()) for view in VIEWS}


def averaged_folds(recipe: Recipe, cohort: Cohort, dealt: Ints) -> dict[View, Floats]:
    """Each subject's mean out-of-fold probability over the repeats."""
    repeats = [predict_folds(recipe, cohort, folds, folds != np.unique(folds)[:, None]) for folds in dealt]
    return {view: mean_of_repeats(np.array([repeat[view] for repeat in repeats])) for view in VIEWS}
