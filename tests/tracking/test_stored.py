"""What a released version stored must open whole."""

import json
import lzma

import numpy as np
import pandas as pd
import pytest

from cohortlock.core.registry import build_recipe, recipe_key
from cohortlock.errors import CohortlockError
from cohortlock.formats import FORMAT, with_later_settings
from cohortlock.seal.known_samples import Search
from cohortlock.seal.ledger import Ledger
from cohortlock.seal.rules import history_of
from cohortlock.tracking.model_file import read_model

from lab import ROOT, digest_of, source_of

FOLDER = ROOT / "tests/stored/format1"
STORED_MODELS = json.loads(lzma.decompress((FOLDER / "models.json.xz").read_bytes()))


def test_format_1_scores_as_it_did_and_its_ledger_knows_its_samples():
    source = source_of(FOLDER / "study.yaml")
    model = json.loads((FOLDER / "model.json").read_text())
    external = source.cohort("external")
    right = pd.read_csv(FOLDER / "predictions.csv").query("split == 'external'")
    scored = read_model(model).predict(external.data)
    np.testing.assert_allclose(np.ravel(list(scored.values())), right["predicted_probability"], atol=2e-8)
    [look] = history_of(
        Ledger((FOLDER / "ledger.yaml",)).entries(), source.study, Search(external.ids, external.data), external.labels
    ).looks
    assert look.external_data == digest_of(external)
    assert look.lock.data == digest_of(source.cohort("development"))
    assert look.lock.recipe == recipe_key(build_recipe(with_later_settings(model["recipe"]), source.study.omics.scale))
    assert look.record.recipes_tried == 1


@pytest.mark.parametrize("name", STORED_MODELS)
def test_each_step_of_format_1_scores_as_it_did(name):
    stored = STORED_MODELS[name]
    source = source_of(FOLDER / "study.yaml", **{"omics.scale": stored["scale"]})
    scored = read_model(stored["model"]).predict(source.cohort("external").data)
    np.testing.assert_allclose(list(scored.values()), stored["external"], atol=2e-8)


def test_a_later_format_asks_for_an_upgrade():
    with pytest.raises(CohortlockError, match="Upgrade"):
        read_model({"format": FORMAT + 1})
