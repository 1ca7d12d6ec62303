"""Signs that a cohort will flatter a model. They warn; they change nothing."""

import re

import numpy as np
import pandas as pd

from cohortlock.caveats import Caveat
from cohortlock.data.cohort import Cohort
from cohortlock.data.confounding import confounded_columns
from cohortlock.data.respelling import covariate_column
from cohortlock.data.samples import column_of, is_missing
from cohortlock.data.study import Study
from cohortlock.errors import listed

SURPRISING = 1e-3  # a pattern must be rarer than this by chance to be flagged
BATCH_COLUMN = re.compile(r"(?i)batch|plate(?!let)|flow.?cell")


def flags(cohort: Cohort, study: Study) -> list[Caveat]:
    centred = _centred_values(cohort, study)
    warnings = _near_duplicates(cohort, centred)
    for name, values in cohort.clinical.items():
        missing = is_missing(values)
        if _gives_away(missing.astype(object), cohort.labels):
            warnings.append(f"Whether {name!r} is missing all but gives the outcome away. Was it recorded afterwards?")
        elif _gives_away(values[~missing], cohort.labels[~missing]):
            warnings.append(f"The covariate {name!r} all but gives the outcome away. Was it known at baseline?")
    return [Caveat("warning", text) for text in warnings] + _confounders(cohort, study, centred)


def _confounders(cohort: Cohort, study: Study, centred: np.ndarray) -> list[Caveat]:
    roles = filter(None, (study.outcome.column, study.samples.id, study.samples.subject))
    known = [column_of(cohort.rows, name).name for name in roles]  # ids are often numbered outcome by outcome
    columns = {str(name): cells for name, cells in cohort.rows.items() if name not in known}
    batches = [name for name in columns if BATCH_COLUMN.search(name)]
    if cohort.omics.batches is not None:
        batches.append(str(study.omics.batch))
        columns[batches[-1]] = pd.Series([max(row) for row in cohort.omics.batches])
    batches = [name for name in batches if _chance(columns[name].to_numpy(object), cohort.labels) < 10 * SURPRISING]
    caveats = [
        Caveat("warning", f"{name!r} is confounded with the outcome: a model may learn the batch, not the biology.")
        for name in dict.fromkeys(batches)
    ]
    confounded = [name for name in confounded_columns(columns, cohort.labels, centred) if name not in batches]
    covariates = [covariate_column(cohort.rows, covariate) for covariate in study.clinical]
    if unadjusted := [name for name in confounded if name not in covariates]:
        text = (
            f"Confounded with both the outcome and the main variation in omics: {listed(unadjusted)}. Unless such a "
            "column only restates the outcome, omics may be predicting it, and not the outcome. To allow for a site "
            "or a batch, list it under `clinical`."
        )
        caveats.append(Caveat("warning", text))
    if adjusted := [name for name in confounded if name in covariates]:
        text = (
            f"Covariates that go with both the outcome and the main variation in omics: {listed(adjusted)}. "
            "A has them, but B and the listed features may only echo them."
        )
        caveats.append(Caveat("note", text))
    return caveats


def _chance(groups: np.ndarray, labels: np.ndarray) -> float:
    """The p-value of Pearson's test that the outcome is unrelated to the groups."""
    from scipy.special import chdtrc

    codes = pd.factorize(groups)[0]
    sizes, rate = np.bincount(codes), labels.mean() if len(labels) else 0
    if len(sizes) < 2 or rate in (0, 1):
        return 1.0
    statistic = ((np.bincount(codes, labels) - sizes * rate) ** 2 / (sizes * rate * (1 - rate))).sum()
    return float(chdtrc(len(sizes) - 1, statistic))


def _gives_away(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the categories, or one cut through the numbers, get nine in ten of each outcome right."""
    if labels.sum() in (0, len(labels)):
        return False
    if values.dtype == object:
        values, groups = pd.Series(labels).groupby(values).transform("mean").to_numpy(), values
    else:
        groups = None
    above = values > np.unique(values)[:, None]
    gap = np.abs(above[:, labels == 1].mean(1) - above[:, labels == 0].mean(1))
    return gap.max() >= 0.8 and _chance(above[gap.argmax()] if groups is None else groups, labels) < SURPRISING


def _centred_values(cohort: Cohort, study: Study) -> np.ndarray:
    """For counts, the log CPM of the abundant genes. A missing value counts as its feature's mean."""
    values = cohort.omics.values
    if study.omics.scale == "counts":
        abundant = np.argsort(-values.sum(0), kind="stable")[: min(2000, max(10, values.shape[1] // 4))]
        values = np.log2(values[:, abundant] / values.sum(1, keepdims=True) * 1e6 + 1)
    frame = pd.DataFrame(values)
    return (frame - frame.mean()).fillna(0).to_numpy()


def _near_duplicates(cohort: Cohort, centred: np.ndarray) -> list[str]:
    """Pairs far closer to each other than samples usually are to their nearest neighbour."""
    products = centred @ centred.T
    distance = np.diag(products)[:, None] + np.diag(products) - 2 * products
    np.fill_diagonal(distance, np.inf)
    close = np.argwhere(np.triu(distance <= max(0.15 * np.median(distance.min(1)), 1e-9), 1))
    pairs = [f"{cohort.ids[i]} and {cohort.ids[j]}" for i, j in close]
    return [
        f"Near-duplicate samples: {listed(pairs)}. One person in two rows counts twice, and leaks across folds."
    ] * bool(pairs)
