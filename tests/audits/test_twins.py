"""Each compiled twin against the library that it stands for."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from cohortlock.audits.twins import twin_of, with_twins
from cohortlock.core.classifiers.base import Training
from cohortlock.core.classifiers.elastic_net import ElasticNet
from cohortlock.core.classifiers.lightgbm import LightGbm
from cohortlock.core.classifiers.random_forest import RandomForest
from cohortlock.core.data import Measurements
from cohortlock.core.folds import Folds
from cohortlock.core.registry import build_recipe
from cohortlock.core.stacks import Stacker


def problem(rows, columns, fits=4):
    """With clipped ties, a category, a tiny column and a constant one."""
    rng = np.random.default_rng(rows * columns)
    labels = np.tile(np.arange(rows + 20) % 2, (fits, 1))
    design = rng.normal(size=(fits, rows + 20, columns)) + 0.5 * (labels[:, :, None] - 0.5)
    design[:, :, ::3] = design[:, :, ::3].clip(-1, 1)
    design[:, :, 1] = np.sign(design[:, :, 1]) * 0.5
    design[:, :, 2] *= 1e-9
    design[:, :, 3] = 0
    design /= np.sqrt(columns)
    return Training(design[:, :rows], labels[:, :rows], np.ones(fits)), design


@pytest.mark.parametrize("shape", [(27, 5), (27, 30), (28, 800), (90, 48), (260, 12)])
@pytest.mark.parametrize(
    "classifier",
    [LightGbm(), LightGbm(20, 0.3, 4, 1.0), RandomForest(trees=30), RandomForest(trees=10, min_leaf=1)],
    ids=str,
)
def test_the_same_trees(classifier, shape):
    training, design = problem(*shape)
    assert type(twin_of(classifier)) is not type(classifier)
    right = classifier.fit(training).logit(design)
    np.testing.assert_allclose(twin_of(classifier).fit(training).logit(design), right, atol=1e-9)


@pytest.mark.parametrize(("shape", "inverse_penalty", "l1_ratio"), [((27, 200), 0.3, 0.2), ((60, 10), 5, 1.0)])
def test_the_elastic_nets_optimum(shape, inverse_penalty, l1_ratio):
    training, design = problem(*shape, fits=1)
    unit = np.sqrt(shape[1] - 1)
    peer = LogisticRegression(C=inverse_penalty, l1_ratio=l1_ratio, solver="saga", tol=1e-9, max_iter=10**6)
    right = peer.fit(training.design[0] * unit, training.labels[0]).decision_function(design[0] * unit)
    found = twin_of(ElasticNet(inverse_penalty, l1_ratio)).fit(training).logit(design)[0]
    np.testing.assert_allclose(found, right, atol=2e-3)


@pytest.mark.parametrize(
    "steps",
    [
        {},
        {"normalisation": "tmm", "selection": {"name": "top_variance", "k": 70}},
        {"normalisation": "none", "scaling": {"moderation": 0, "clip": None}, "views": "added"},
        {"selection": {"name": "moderated_t", "k": 100, "max_share": 0.05}},
    ],
    ids=str,
)
def test_a_rotated_design_gives_the_same_probabilities(steps):
    """With a subject who is there twice, and gaps unless they are counts."""
    rng = np.random.default_rng(0)
    values, labels = rng.poisson(rng.gamma(2, 50, (30, 300))).astype(float), np.arange(30) % 2
    values[2] = values[0]
    scale = "continuous" if steps.get("normalisation") == "none" else "counts"
    values[rng.random(values.shape) < 0.05 * (scale != "counts")] = np.nan
    data = Measurements(values, [f"f{j:03}" for j in range(300)], scale, {"age": rng.normal(size=30) + labels})
    usual = {"normalisation": "auto", "selection": {"name": "moderated_t", "k": 100}, "classifier": "ridge"}
    recipe = build_recipe(usual | steps, scale)
    assert with_twins(recipe) != recipe
    right, found = Stacker(data).cross_predict([recipe, with_twins(recipe)], labels, Folds(5, 2).deal(labels))
    for view, probability in right.items():
        np.testing.assert_allclose(found[view], probability, atol=2e-8)
