"""Signs that a cohort will flatter a model. They warn; they change nothing."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortlock.caveats import Caveat
from cohortlock.core.data import Floats, Ints, Measurements, is_missing
from cohortlock.core.normalisation.logs import as_logs
from cohortlock.errors import listed
from cohortlock.explain.confounding import confounded_columns, pearson_p
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.respelling import columns_called, covariate_column
from cohortlock.readers.samples import column_of
from cohortlock.readers.scales import contradiction, zeros_as_missing
from cohortlock.readers.study import Study

SURPRISING = 1e-3  # a pattern must be rarer than this by chance to be flagged
GIVES_AWAY = 0.8  # sensitivity + specificity - 1
BATCH_LEVEL = 0.01
BATCH_COLUMN = re.compile(r"(?i)batch|plate(?!let)|flow.?cell")
NEAR = 0.15  # of the median squared distance to a nearest neighbour
MOST_GENES = 2000


def flags(cohort: Cohort, study: Study) -> list[Caveat]:
    centred = _centred_values(cohort.data)
    warnings = []
    if pairs := _near_duplicates(cohort.ids, centred):
        warnings.append(f"Near-duplicate samples: {listed(pairs)}. One person in two rows leaks across folds.")
    for name, values in cohort.data.covariates.items():
        missing = is_missing(values)
        if _gives_away(missing.astype(object), cohort.labels):
            warnings.append(f"Whether {name!r} is missing all but gives the outcome away. Was it recorded afterwards?")
        elif _gives_away(values[~missing], cohort.labels[~missing]):
            warnings.append(f"The covariate {name!r} all but gives the outcome away. Was it known at baseline?")
    return [Caveat("warning", text) for text in warnings] + _confounders(cohort, study, centred)


def _confounders(cohort: Cohort, study: Study, centred: Floats) -> list[Caveat]:
    roles = [study.outcome.column, study.samples.id_column, study.samples.subject]
    roles += columns_called(cohort.rows, study.samples.site) if study.samples.site else []
    skipped = [column_of(cohort.rows, name).name for name in roles if name]  # ids are often numbered by outcome
    columns = {str(name): cells for name, cells in cohort.rows.items() if name not in skipped}
    batches = {name for name in columns if BATCH_COLUMN.search(name)}
    if cohort.omics.batches is not None:
        batches.add(str(study.omics.batch))
        columns[str(study.omics.batch)] = pd.Series([max(row) for row in cohort.omics.batches])
    batches = {name for name in batches if pearson_p(columns[name].to_numpy(object), cohort.labels) < BATCH_LEVEL}
    caveats = [
        Caveat("warning", f"{name!r} is confounded with the outcome: a model may learn the batch, not the biology.")
        for name in sorted(batches)
    ]
    confounded = [name for name in confounded_columns(columns, cohort.labels, centred) if name not in batches]
    covariates = [covariate_column(cohort.rows, covariate) for covariate in study.clinical]
    if unadjusted := [name for name in confounded if name not in covariates]:
        text = (
            f"Confounded with both the outcome and the main variation in omics: {listed(unadjusted)}. Unless such a "
            "column only restates the outcome, omics may be predicting it, and not the outcome. To allow for a site "
            "or a batch, name it in `samples.site`."
        )
        caveats.append(Caveat("warning", text))
    if adjusted := [name for name in confounded if name in covariates]:
        text = (
            f"Covariates that go with both the outcome and the main variation in omics: {listed(adjusted)}. "
            "A has them, but B and the listed features may only echo them."
        )
        caveats.append(Caveat("note", text))
    return caveats


def _gives_away(values: NDArray[Any], labels: Ints) -> bool:
    """Whether the categories, or one cut through the numbers, get nine in ten of each outcome right."""
    if labels.sum() in (0, len(labels)):
        return False
    is_category = values.dtype == object
    scores = pd.Series(labels).groupby(values).transform("mean").to_numpy() if is_category else values
    above_cut = scores > np.unique(scores)[:, None]
    youden = np.abs(above_cut[:, labels == 1].mean(axis=1) - above_cut[:, labels == 0].mean(axis=1))
    groups = values if is_category else above_cut[youden.argmax()]
    return bool(youden.max() >= GIVES_AWAY and pearson_p(groups, labels) < SURPRISING)


def _centred_values(data: Measurements) -> Floats:
    """Logs, for counts and TPM those of the abundant genes. A missing value counts as its feature's mean."""
    guess = contradiction(data.values, data.scale)
    scale = guess.scale if guess and not (data.values < 0).any() else data.scale
    values = as_logs(zeros_as_missing(data.values, scale), scale)
    if scale in ("counts", "tpm"):
        genes = min(MOST_GENES, max(10, len(data.features) // 4))
        values = values[:, np.argsort(-data.values.sum(axis=0), kind="stable")[:genes]]
    frame = pd.DataFrame(values)
    return np.asarray((frame - frame.mean()).fillna(0))


def _near_duplicates(ids: list[str], centred: Floats) -> list[str]:
    """Pairs far closer to each other than samples usually are to their nearest neighbour."""
    products = centred @ centred.T
    squared_distance = np.diag(products)[:, None] + np.diag(products) - 2 * products
    np.fill_diagonal(squared_distance, np.inf)
    near = max(NEAR * np.median(squared_distance.min(axis=1)), 1e-9)
    return [f"{ids[one]} and {ids[other]}" for one, other in np.argwhere(np.triu(squared_distance <= near, 1))]
