"""`plan`, against simulated studies."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from cohortlock.core.planning import Assumptions
from cohortlock.core.verdict import compare

from lab import command
from planned_studies import PLANS, planned


@pytest.mark.parametrize("plan", PLANS)
def test_studies_of_the_planned_size_reach_their_power(plan):
    assert planned(*plan, studies=1000)[1] == pytest.approx(plan[-1], abs=0.05)


def test_and_their_width():
    assumed, rng = Assumptions(0.7, 0.8, 0.3, 0.5), np.random.default_rng(0)
    y = assumed.labels(assumed.subjects_for_width(0.15))
    noise = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], (100, len(y)))
    gains = [compare(y, *(own + np.sqrt(2) * norm.ppf([0.8, 0.7]) * y[:, None]).T).gain for own in noise]
    assert np.mean([gain.high - gain.low for gain in gains]) == pytest.approx(0.15, rel=0.05)


def test_the_command(lab):
    said = command("plan", "auroc_a=0.7", "auroc_c=0.8", "prevalence=0.3", "correlation=0.5")
    assert re.search(rf"0\.500 +{Assumptions(0.7, 0.8, 0.3, 0.5).subjects_for_power(0.8)}\n", said)
    assert "assume all three" in command("plan", "auroc_a=0.7", fails=True)
    assert "must be above A's" in command("plan", "auroc_a=0.7", "auroc_c=0.6", "prevalence=0.3", fails=True)
    said = lab("plan", "width=0.2")
    curve = pd.read_csv(lab.outputs / "learning_curve/tables/learning_curve.csv")
    lab("develop")
    assert curve["C"].iloc[-1] == pytest.approx(lab.summary["metrics"]["internal_oof"]["combined"]["fold_auroc"])
    assert curve["training subjects"].is_monotonic_increasing
    assert ("would probably help." in said) == (curve["C"].iloc[-1] - curve["C"].iloc[1] >= 0.02)
