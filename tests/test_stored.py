"""What a released version stored must open whole."""

import json

import numpy as np
import pandas as pd
import pytest

from cohortlock.data.identity import cohort_digest
from cohortlock.errors import CohortlockError
from cohortlock.model.registry import recipe_key
from cohortlock.model.storage import load_model
from cohortlock.report.result import Record
from cohortlock.report.standalone import final_evaluation
from cohortlock.schema import validated
from cohortlock.tracking.ledger import Ledger

from lab import ROOT, source_of

FOLDER = ROOT / "tests/stored/format1"


def test_format_1_scores_as_it_did_and_its_ledger_knows_its_samples():
    source, fitted = source_of(FOLDER / "study.yaml"), load_model(json.loads((FOLDER / "model.json").read_text()))
    external, right = source.cohort("external"), pd.read_csv(FOLDER / "predictions.csv").query("split == 'external'")
    scored = final_evaluation(source.study, fitted, external)
    np.testing.assert_allclose(scored.probability.ravel(), right["predicted_probability"], atol=2e-8)
    [look] = Ledger(FOLDER / "ledger.yaml").history(external, external.labels, source.study).looks
    assert look["external_data"] == cohort_digest(external)
    assert look["lock"]["data"] == cohort_digest(source.cohort("development"))
    assert look["lock"]["recipe"] == recipe_key(fitted.recipe)
    assert validated(Record, look["record"], "record").recipes_tried == 1


def test_a_later_format_asks_for_an_upgrade():
    with pytest.raises(CohortlockError, match="Upgrade"):
        load_model({"format": 2})
