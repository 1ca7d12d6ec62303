"""Knowing a cohort by what was measured, whatever its files and columns are called."""

import hashlib
import json

import numpy as np
import pandas as pd

from cohortlock.core.data import Ints, Measurements


def cohort_digest(ids: list[str], data: Measurements, labels: Ints) -> str:
    """Changes with any id, label, feature or value.

    File order, formats and the spelling of categories do not change it.
    """
    names = hashlib.sha256(json.dumps([ids, data.features, labels.tolist()]).encode()).hexdigest()[:16]
    hashed = hashlib.sha256(names.encode())
    for values in [*data.values, *data.covariates.values()]:
        numbers = np.where(values == "", np.nan, pd.factorize(values)[0]) if values.dtype == object else values
        rounded = np.where(numbers == np.round(numbers), numbers, numbers.astype(np.float32)) + 0.0  # a last digit
        hashed.update(np.nan_to_num(rounded, nan=np.inf).astype("<f8").tobytes())
    return hashed.hexdigest()[:16]
