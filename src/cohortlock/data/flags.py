"""Signs that a development cohort will flatter a model. They warn; they change nothing."""

import re

import numpy as np
import pandas as pd

from cohortlock.data.cohort import Cohort
from cohortlock.data.study import Study
from cohortlock.errors import listed

SURPRISING = 1e-3  # a pattern must be rarer than this by chance to be flagged
BATCH_COLUMN = re.compile(r"(?i)batch|plate(?!let)|flow.?cell")


def flags(cohort: Cohort, study: Study) -> list[str]:
    found = _near_duplicates(cohort, study)
    for name, values in cohort.clinical.items():
        missing = values == "" if values.dtype == object else np.isnan(values)
        if _gives_away(missing.astype(object), cohort.labels):
            found.append(f"Whether {name!r} is missing all but gives the outcome away. Was it recorded afterwards?")
        elif _gives_away(values[~missing], cohort.labels[~missing]):
            found.append(f"The covariate {name!r} all but gives the outcome away. Was it known at baseline?")
    batches = {f"The column {c!r}": v for c, v in cohort.rows.items() if BATCH_COLUMN.search(str(c))}
    if cohort.omics.batches is not None:
        batches[f"The batch {study.omics.batch!r}"] = pd.Series([max(row) for row in cohort.omics.batches])
    for name, batch in batches.items():
        if _chance(batch.to_numpy(object), cohort.labels) < 10 * SURPRISING:
            found.append(f"{name} is confounded with the outcome: a model may learn the batch, not the biology.")
    return found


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


def _near_duplicates(cohort: Cohort, study: Study) -> list[str]:
    """Pairs far closer to each other than samples usually are to their nearest neighbour."""
    values = cohort.omics.values
    if study.omics.scale == "counts":
        abundant = np.argsort(-values.sum(0), kind="stable")[: min(2000, max(10, values.shape[1] // 4))]
        values = np.log2(values[:, abundant] / values.sum(1, keepdims=True) * 1e6 + 1)
    frame = pd.DataFrame(values)
    centred = (frame - frame.mean()).fillna(0).to_numpy()
    products = centred @ centred.T
    distance = np.diag(products)[:, None] + np.diag(products) - 2 * products
    np.fill_diagonal(distance, np.inf)
    close = np.argwhere(np.triu(distance <= max(0.15 * np.median(distance.min(1)), 1e-9), 1))
    pairs = [f"{cohort.ids[i]} and {cohort.ids[j]}" for i, j in close]
    return [f"Near-duplicate samples: {listed(pairs)}. One person in two rows leaks across folds."] * bool(pairs)
