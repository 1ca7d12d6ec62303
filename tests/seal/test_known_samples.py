"""The short form of benchmarks/ledger.py."""

import json

import numpy as np
import pandas as pd
import pytest

from cohortlock.core.data import Measurements
from cohortlock.data.simulate import Simulation, simulate
from cohortlock.schema import as_plain
from cohortlock.seal.known_samples import known_samples

from accidents import ACCIDENTS, COARSE, coarse_cohort, logged, recognised, suffixed


def counts(seed):
    table = simulate(Simulation(seed=seed, genes=3000))[1][:34]
    return list(table.index), Measurements(table.to_numpy(float), list(table), "counts", {})


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_samples_are_known_after_an_accident_and_their_namesakes_are_not(accident):
    """S3. The other cohort has the very same ids."""
    known = known_samples(*counts(0), None)
    assert recognised(known, *accident(*counts(0))) == 1
    assert recognised(known, *accident(*counts(1))) == 0


@pytest.mark.parametrize("kind", COARSE)
def test_coarse_values_mistake_nobody_and_ids_decide(kind):
    """S4."""
    known = known_samples(*coarse_cohort(kind, 0), None)
    assert recognised(known, *logged(*coarse_cohort(kind, 0))) == 1
    for seed in range(1, 6):
        assert recognised(known, *coarse_cohort(kind, seed)) == 0


def test_nothing_kept_shows_an_id_or_a_value():
    ids, data = counts(0)
    kept = json.dumps(as_plain(known_samples(ids, data, None)))
    assert not [text for text in (*ids, *data.features, f"{data.values.max():.0f}") if f'"{text}' in kept]
    assert known_samples(ids[::-1], data.take(np.arange(34)[::-1]), None) == known_samples(ids, data, None)


def test_south_africa_and_gambia_share_nobody(shared):
    """S4, on values that were rounded to whole numbers."""
    cohorts = []
    for name in ("south_africa", "gambia"):
        values = pd.read_csv(shared / f"data/transfer/tb_progression/{name}_omics.tsv.gz", sep="\t", index_col=0).T
        data = Measurements(values.to_numpy(float), list(map(str, values)), "continuous", {})
        cohorts.append((list(values.index), data))
    known = known_samples(*cohorts[0], None)
    assert recognised(known, *cohorts[1]) == 0
    assert recognised(known, *suffixed(*cohorts[0])) == 1
