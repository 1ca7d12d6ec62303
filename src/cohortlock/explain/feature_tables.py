"""One model's attributions, as the tables that the report shows."""

import numpy as np
import pandas as pd

from cohortlock.core.logistic import sigmoid
from cohortlock.explain.attribution import Attributions
from cohortlock.readers.cohort import Cohort

LISTED = 1000
PLOTTED = 15
IN_EXAMPLE = 10


def importance_table(attributions: Attributions) -> pd.DataFrame:
    names = attributions.shares.columns[:LISTED]
    return pd.DataFrame(
        {
            "feature": names,
            "mean |attribution|": attributions.shares[names].abs().mean().to_numpy(),
            "direction": [_direction(attributions.shares[name], attributions.values[name]) for name in names],
            "permutation importance": attributions.importance.reindex(names).to_numpy(),
        }
    )


def _direction(shares: pd.Series, values: pd.Series) -> str:
    if shares.std() < 1e-12:
        return "none"
    if values.dtype == float:
        return "higher raises" if values.cov(shares) > 0 else "higher lowers"
    recorded = values != ""  # an imputed subject has the attribution of the category that stands in
    return f"{shares[recorded].groupby(values[recorded]).mean().idxmax()} raises"


def points_table(attributions: Attributions, cohort: Cohort) -> pd.DataFrame:
    """Each subject's value and attribution for the leading inputs."""
    names = attributions.shares.columns[:PLOTTED]
    return pd.DataFrame(
        {
            "feature": np.repeat(names, len(cohort.ids)),
            "sample": cohort.ids * len(names),
            "label": np.tile(cohort.labels, len(names)),
            "value": attributions.values[names].to_numpy(object).T.ravel(),
            "attribution": attributions.shares[names].to_numpy().T.ravel(),
        }
    )


def examples_table(attributions: Attributions, cohort: Cohort) -> pd.DataFrame:
    """For each outcome, the subject with its median fitted probability: the typical case, not the best one."""
    probability = sigmoid(attributions.logit)
    rows = []
    for label in (1, 0):
        members = np.flatnonzero(cohort.labels == label)
        subject = members[np.argsort(attributions.logit[members].round(8), kind="stable")[len(members) // 2]]
        shares = attributions.shares.iloc[subject].sort_values(key=lambda share: -share.abs(), kind="stable")
        shown = list(shares.head(IN_EXAMPLE).items())
        if len(shares) > IN_EXAMPLE:
            shown.append(("all others", shares.iloc[IN_EXAMPLE:].sum()))
        rows += [(cohort.ids[subject], label, float(probability[subject]), name, share) for name, share in shown]
    return pd.DataFrame(rows, columns=["sample", "label", "probability", "feature", "attribution"])


def overlap_table(attributions: dict[str, Attributions]) -> pd.DataFrame:
    """The features that each two models' top tens share."""
    top_ten = {model: set(own.shares.columns[:10]) for model, own in attributions.items()}
    rows = []
    for model in top_ten:
        for other in (other for other in top_ten if model < other):
            shared = sorted(top_ten[model] & top_ten[other])
            rows.append((model, other, len(shared), ", ".join(shared)))
    return pd.DataFrame(rows, columns=["model", "other model", "shared of ten", "features"])
