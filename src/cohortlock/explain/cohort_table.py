"""Who is in a cohort, by outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortlock.core.data import Covariates, Ints, is_missing
from cohortlock.core.recipe import Recipe
from cohortlock.core.stacks import Stacker
from cohortlock.explain.ranking import cohens_d, feature_flow
from cohortlock.readers.cohort import Cohort, Remaining
from cohortlock.readers.inputs import Inputs
from cohortlock.readers.samples import read_covariate, subjects_of
from cohortlock.readers.study import Covariate, Study

COLUMNS = ["variable", "all", "positive", "negative", "missing", "standardised difference", "p"]
FOLLOW_UP_COLUMNS = ["variable", "outcome", "subjects", "median", "lower quartile", "upper quartile", "least", "most"]


@dataclass(frozen=True, eq=False)
class Description:
    """Of the development cohort."""

    flow: pd.DataFrame
    characteristics: pd.DataFrame
    follow_up: pd.DataFrame


def describe(inputs: Inputs, cohort: Cohort, recipe: Recipe) -> Description:
    study = inputs.study
    described = {name: read_covariate(cohort.rows, Covariate(name), study) for name in study.samples.describe}
    features = feature_flow(recipe, Stacker(cohort.data), cohort.labels)
    return Description(
        pd.concat([flow_table("development samples", cohort.flow), flow_table("features", features)]),
        characteristics(cohort.data.covariates | described, cohort.labels),
        follow_up(_time_followed(cohort, inputs.development_visits(), study) | described, cohort.labels, study),
    )


def flow_table(counting: str, steps: list[Remaining]) -> pd.DataFrame:
    return pd.DataFrame([(counting, *step) for step in steps], columns=["counting", "step", "left"])


def characteristics(variables: Covariates, labels: Ints) -> pd.DataFrame:
    """Mean (SD) with a Mann-Whitney test, or count (share) with Fisher's test of each category against the rest."""
    from scipy.stats import fisher_exact, mannwhitneyu

    rows = []
    for name, column in variables.items():
        recorded = ~is_missing(column)
        missing = int((~recorded).sum())
        values = pd.Series(column[recorded])
        outcomes = labels[recorded]
        positive = values[outcomes == 1]
        negative = values[outcomes == 0]
        groups = (values, positive, negative)
        testable = len(positive) > 0 and len(negative) > 0
        if column.dtype != object and values.nunique() > 2:  # two values are codes, such as 0 and 1
            cells = [_mean_and_sd(group) if len(group) > 1 else "" for group in groups]
            p_value = mannwhitneyu(positive, negative).pvalue if testable else np.nan
            rows.append([name, *cells, missing, cohens_d(values.to_frame(), outcomes)[0], p_value])
            continue
        for level in sorted(set(values)):
            cells = [
                f"{(group == level).sum()} ({(group == level).mean():.1%})" if len(group) else "" for group in groups
            ]
            counts = [[(group == level).sum(), (group != level).sum()] for group in (positive, negative)]
            p_value = fisher_exact(counts).pvalue if testable else np.nan
            difference = cohens_d((values == level).astype(float).to_frame(), outcomes)[0]
            rows.append(
                [
                    f"{name}: {level if isinstance(level, str) else format(level, 'g')}",
                    *cells,
                    missing,
                    difference,
                    p_value,
                ]
            )
    return pd.DataFrame(rows, columns=COLUMNS)


def _mean_and_sd(values: pd.Series) -> str:
    mean = np.format_float_positional(values.mean(), 4, fractional=False, trim="-")
    sd = np.format_float_positional(values.std(), 3, fractional=False, trim="-")
    return f"{mean} ({sd})"


def _time_followed(cohort: Cohort, visits: pd.DataFrame, study: Study) -> Covariates:
    """From each subject's first visit to the last."""
    if not study.samples.time:
        return {}
    time = pd.Series(read_covariate(visits, Covariate(study.samples.time, type="number"), study), visits.index)
    by_subject = time.groupby(subjects_of(visits, study))
    span = by_subject.max() - by_subject.min()
    return {f"follow-up ({study.samples.time})": span[subjects_of(cohort.rows, study)].to_numpy()}


def follow_up(variables: Covariates, labels: Ints, study: Study) -> pd.DataFrame:
    """The quartiles, by outcome, of the variables that are numbers."""
    rows = []
    for name, values in variables.items():
        if values.dtype == object or set(values[~np.isnan(values)]) == {0, 1}:
            continue
        for label, outcome in [(1, study.outcome.positive), (0, study.outcome.negative)]:
            group = pd.Series(values[labels == label])
            rows.append([name, outcome, group.count(), *group.quantile([0.5, 0.25, 0.75, 0, 1])])
    return pd.DataFrame(rows, columns=FOLLOW_UP_COLUMNS)
