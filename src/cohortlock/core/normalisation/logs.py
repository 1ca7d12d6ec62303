"""Any scale's values as logs, for describing and comparing them outside a recipe."""

import numpy as np

from cohortlock.core.data import Floats, Scale
from cohortlock.core.normalisation.log_cpm import LogCpm
from cohortlock.core.normalisation.log_intensity import centred_logs


def as_logs(values: Floats, scale: Scale, prior: float = 1.0) -> Floats:
    if scale == "counts":
        return LogCpm(prior).apply(values)
    if scale == "tpm":
        return np.log2(values + prior)
    return centred_logs(values) if scale == "intensity" else values
