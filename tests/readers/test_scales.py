"""The four scales: what `init` drafts, what is refused, and what the models see."""

import numpy as np
import pandas as pd
import pytest

from cohortlock import OmicsClassifier
from cohortlock.core.registry import build_recipe
from cohortlock.errors import CohortlockError
from cohortlock.readers.scales import contradiction, guess_scale

from exporting import PRIMARY, reproduced_script

rng = np.random.default_rng(0)
Y = np.arange(40) % 2
LOGS = rng.normal(0, 2.5, 600) + rng.normal(0, 0.7, (40, 600)) + Y[:, None] * (np.arange(600) < 30)
COUNTS = rng.poisson(20 * np.exp(LOGS)).astype(float)
VALUES = {
    "counts": COUNTS,
    "tpm": 1e6 * COUNTS / COUNTS.sum(axis=1, keepdims=True),
    "intensity": np.round(2 ** (LOGS + 24)) * (rng.random(LOGS.shape) > 0.1),
    "continuous": LOGS + 8,
}


@pytest.mark.parametrize("scale", VALUES)
def test_each_scale_is_drafted_and_any_other_is_refused(scale):
    guess = guess_scale(VALUES[scale])
    assert (guess.scale, guess.sure) == (scale, True)
    OmicsClassifier(scale=scale).fit(VALUES[scale], Y)
    for other in sorted(VALUES.keys() - {scale}):
        with pytest.raises(CohortlockError, match=f"scale='{scale}'"):
            OmicsClassifier(scale=other).fit(np.abs(VALUES[scale]), Y)
    OmicsClassifier(scale="continuous", insist=True).fit(VALUES[scale], Y)


def test_no_real_cohort_contradicts_its_scale(shared):
    paths = sorted((shared / "data/transfer").glob("*/*_omics.tsv.gz"))
    assert len(paths) > 20
    for path in paths:
        values = pd.read_csv(path, sep="\t", index_col=0, nrows=4000).to_numpy(float).T
        scale = "counts" if path.name.startswith(("uganda", "riaz_counts")) else "continuous"
        assert (guess_scale(values).scale, contradiction(values, scale)) == (scale, None), path.name


def probabilities(scale, values, new, **settings):
    return OmicsClassifier(scale=scale, **settings).fit(values, Y).predict_proba(new)


def test_intensities_are_logged_and_centred_by_hand():
    values = VALUES["intensity"]
    logs = pd.DataFrame(np.log2(np.where(values > 0, values, np.nan)))
    centred = logs.sub(logs.median(axis=1), axis=0).to_numpy()
    loaded = values * rng.uniform(0.2, 5, (40, 1))
    right = probabilities("continuous", centred, centred, normalisation="none")
    np.testing.assert_allclose(probabilities("intensity", values, loaded), right, atol=1e-7)


def test_tpm_is_logged_by_hand():
    logs = np.log2(VALUES["tpm"] + 1)
    found = probabilities("tpm", VALUES["tpm"], VALUES["tpm"], filter={"min_cpm": 0})
    np.testing.assert_allclose(found, probabilities("continuous", logs, logs), atol=1e-7)


@pytest.mark.parametrize("scale", ["tpm", "intensity"])
def test_a_study_on_that_scale_runs_to_the_end(lab, scale):
    totals = lab.counts.sum(axis=1)
    lab.counts = 1e6 * lab.counts.div(totals, axis=0) if scale == "tpm" else lab.counts * 1e5
    lab.study["omics"]["scale"] = "continuous"
    lab.save()
    assert f"Write `scale: {scale}` under `omics`" in lab("run", fails=True)
    assert "warning: The values of" in lab("inspect", "study.omics.insist=true")
    lab.study["omics"]["scale"] = scale
    lab.save()
    assert "warning: The values of" not in lab("run", "open_external=true")
    assert f"log_{scale}" in (lab.outputs / "report.html").read_text()
    reproduced_script(lab.folder / "study.yaml", build_recipe(PRIMARY, scale))
