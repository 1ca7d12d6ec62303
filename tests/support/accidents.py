"""What happens to a cohort between two looks, and kinds of data that are hard to tell apart."""

from dataclasses import replace

import numpy as np

from cohortlock.core.data import Measurements
from cohortlock.seal.known_samples import Search


def without_the_largest(ids, data):
    return ids, data.with_features(np.sort(np.argsort(np.nan_to_num(data.values).mean(axis=0))[: -_few(data)]))


def _few(data):
    return min(43, max(1, len(data.features) // 10))


def a_tenth(ids, data):
    features = len(data.features)
    return ids, data.with_features(np.sort(np.random.default_rng(0).choice(features, max(2, features // 10), False)))


def suffixed(ids, data):
    return [f"{sample}_new" for sample in ids], data


def logged(ids, data):
    return ids, replace(data, values=np.log2(data.values - np.nanmin(data.values) + 1).round(4))


def alone(ids, data):
    return ["stranger"], data.take(np.array([0]))


def all_at_once(ids, data):
    return suffixed(*logged(*a_tenth(ids, data)))


ACCIDENTS = [without_the_largest, a_tenth, suffixed, logged, alone, all_at_once]


def recognised(known, ids, data):
    """The share of these samples that the ledger would know."""
    return len(Search(ids, data).among(known, same_study=False)) / len(ids)


def coarse_cohort(kind, seed, subjects=60):
    """Cohorts of one kind share their features' levels and subtypes, and no subject."""
    shared = np.random.default_rng(0)
    rng = np.random.default_rng(seed + 1)
    if kind == "binary":
        values = rng.random((subjects, 300)) < shared.beta(0.5, 10, 300)
    elif kind == "methylation":
        subtypes = shared.choice([-3, 3], 2000) * np.where(shared.random((3, 2000)) < 0.2, -1, 1)
        logit = subtypes[rng.integers(3, size=subjects)] + rng.normal(0, 0.7, (subjects, 2000))
        values = (1 / (1 + np.exp(-logit))).round(2)
    elif kind == "four markers":
        values = rng.normal([5, 6, 7, 8], 1, (subjects, 4)).round(2)
    elif kind == "four scores":
        values = rng.integers(4, size=(subjects, 4))
    else:
        values = np.minimum(rng.normal(shared.uniform(25, 42, 48), 2, (subjects, 48)), 40).round(1)
    features = [f"f{j:04}" for j in range(values.shape[1])]
    return [f"{seed}-{i}" for i in range(subjects)], Measurements(values.astype(float), features, "continuous", {})


COARSE = ["binary", "methylation", "four markers", "four scores", "capped Ct"]
