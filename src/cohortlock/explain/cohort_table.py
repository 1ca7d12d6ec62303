"""Who is in a cohort, by outcome."""

import numpy as np
import pandas as pd

from cohortlock.data.cohort import Cohort
from cohortlock.data.samples import read_covariate, subjects_of
from cohortlock.data.study import Covariate, Study
from cohortlock.explain.ranking import cohens_d

COLUMNS = ["variable", "all", "positive", "negative", "missing", "standardised difference", "p"]


def characteristics(variables: dict[str, np.ndarray], labels: np.ndarray) -> pd.DataFrame:
    """Mean (SD) with a Mann-Whitney test, or count (share) with Fisher's test of each category against the rest."""
    from scipy.stats import fisher_exact, mannwhitneyu

    rows = []
    for name, values in variables.items():
        seen = values != "" if values.dtype == object else ~np.isnan(values)
        x, y, missing = values[seen], labels[seen], int((~seen).sum())
        groups, both = [pd.Series(x), pd.Series(x[y == 1]), pd.Series(x[y == 0])], 0 < y.sum() < len(y)
        if values.dtype != object:
            cells = [f"{g.mean():.4g} ({g.std():.3g})" if len(g) > 1 else "" for g in groups]
            p = mannwhitneyu(groups[1], groups[2]).pvalue if both else np.nan
            rows.append([name, *cells, missing, cohens_d(pd.DataFrame(x), y)[0], p])
            continue
        for level in sorted(set(x)):
            cells = [f"{(g == level).sum()} ({(g == level).mean():.1%})" if len(g) else "" for g in groups]
            p = fisher_exact([[(g == level).sum(), (g != level).sum()] for g in groups[1:]]).pvalue if both else np.nan
            rows.append([f"{name}: {level}", *cells, missing, cohens_d(pd.DataFrame((x == level) * 1.0), y)[0], p])
    return pd.DataFrame(rows, columns=COLUMNS)


def follow_up(cohort: Cohort, visits: pd.DataFrame, study: Study) -> pd.DataFrame:
    """By outcome: the time from first to last visit, and the `samples.describe` columns that are numbers."""
    variables = {name: read_covariate(cohort.rows, Covariate(name), study) for name in study.samples.describe}
    if study.samples.time:
        time = pd.Series(read_covariate(visits, Covariate(study.samples.time, type="number"), study), visits.index)
        by_subject = time.groupby(subjects_of(visits, study))
        span = (by_subject.max() - by_subject.min())[subjects_of(cohort.rows, study)]
        variables = {f"follow-up ({study.samples.time})": span.to_numpy()} | variables
    rows = [
        [name, outcome, group.count(), *group.quantile([0.5, 0.25, 0.75, 0, 1])]
        for name, values in variables.items()
        if values.dtype != object
        for label, outcome in [(1, study.outcome.positive), (0, study.outcome.negative)]
        for group in [pd.Series(values[cohort.labels == label])]
    ]
    columns = ["variable", "outcome", "subjects", "median", "lower quartile", "upper quartile", "least", "most"]
    return pd.DataFrame(rows, columns=columns)
