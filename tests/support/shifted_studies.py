"""Simulated studies whose external cohort differs in ordinary ways, and the check's findings on a pair of cohorts."""

import numpy as np
import pandas as pd

from cohortlock.core.data import Measurements
from cohortlock.core.fitted import fit
from cohortlock.core.folds import Folds
from cohortlock.core.registry import build_recipe
from cohortlock.core.stacks import Stacker
from cohortlock.data.simulate import Simulation, simulate
from cohortlock.readers.cohort import Unlabelled
from cohortlock.readers.layouts.block import Block
from cohortlock.readers.study import Covariate, Omics, Outcome, Samples, Study
from cohortlock.readers.validity import check_measurements
from cohortlock.seal.check import check_external, refuse_shared_samples
from cohortlock.seal.profile import profile_of


def unlabelled(values, clinical, scale):
    """From frames of samples by features and samples by covariates."""
    values = values.sort_index(axis=1)
    columns = {
        name: cells.to_numpy(float) if cells.dtype.kind in "if" else cells.fillna("").to_numpy(object)
        for name, cells in clinical.items()
    }
    block = Block(list(values.index), list(values), values.to_numpy(float))
    return Unlabelled(Measurements(block.values, block.features, scale, columns), clinical.astype(str), block)


def check_of(development, labels, external):
    data = development.data
    covariates = tuple(Covariate(name) for name in data.covariates)
    study = Study("s", Samples(("s",), "id"), Omics(("o",), "long", data.scale), Outcome("y", "1", "0"), covariates)
    recipe = build_recipe({"normalisation": "auto", "selection": "moderated_t", "classifier": "ridge"}, data.scale)
    [repeats] = Stacker(data).cross_predict([recipe], labels, Folds(5, 1).deal(labels))
    check_measurements(external.omics, study.omics)
    refuse_shared_samples(study, development, external)
    fitted = fit(recipe, data, labels)
    return check_external(fitted, profile_of(study, fitted, repeats, development), external, data.scale)


def ordinary_shift(seed):
    """Another laboratory, another depth, patients up to 20 years older, another case mix, and some missing values."""
    rng = np.random.default_rng(seed)
    settings = Simulation(
        seed=seed, genes=int(rng.choice([40, 1000])), signal=rng.uniform(0, 1.5), shift=rng.uniform(0.1, 0.6)
    )
    table, counts = (frame[:63] for frame in simulate(settings))
    external = np.arange(63) >= 34
    counts = counts.mul(np.where(external, rng.uniform(0.4, 2.5), 1), axis=0).round()
    scale = "counts" if seed % 2 else "continuous"
    if scale == "continuous":
        counts = np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1).add(external * rng.normal(0, 0.3), axis=0)
        counts = counts.mask(rng.random(counts.shape) < np.where(external, 0.08, 0.03)[:, None])
    clinical = pd.DataFrame(
        {
            "age": rng.normal(52 + external * rng.uniform(-10, 20), 10).round(),
            "crp": rng.lognormal(2 + external * rng.uniform(-0.6, 0.6), 0.9),
            "rf": table["rf status"].mask(rng.random(63) < 0.1),
            "sex": np.where(rng.random(63) < np.where(external, rng.uniform(0.3, 0.9), 0.6), "f", "m"),
        },
        table.index,
    )
    cohorts = [unlabelled(counts[rows], clinical[rows], scale) for rows in (~external, external)]
    return check_of(cohorts[0], (table["eular response"] == "Good").to_numpy(int)[:34], cohorts[1])
