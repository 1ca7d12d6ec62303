"""How far the external cohort lies from the development cohort. Computed only after it has been scored."""

import numpy as np
import pandas as pd

from cohortlock.model.batch import Data
from cohortlock.model.fitted import Fitted


def cohort_shift(fitted: Fitted, development: Data, external: Data) -> pd.DataFrame:
    """For each input of the model, the external mean less the development mean, in development SDs."""
    used = fitted.used()
    covariates = [
        name if levels is None else f"{name}: {level}"
        for name, levels in fitted.levels.items()
        for level in ([""] if levels is None else levels)
    ]

    def inputs(data: Data) -> pd.DataFrame:
        matrix, encoded, _ = fitted.inputs(data, impute_absent=True)
        return pd.DataFrame(np.hstack([encoded, matrix.values[:, np.searchsorted(fitted.pool, used)]]))

    before, after = inputs(development), inputs(external)
    return pd.DataFrame(
        {
            "input": covariates + [fitted.features[j] for j in used],
            "kind": ["clinical"] * len(covariates) + ["omics"] * len(used),
            "shift": (after.mean() - before.mean()) / before.std().where(before.std() > 0),
        }
    )
