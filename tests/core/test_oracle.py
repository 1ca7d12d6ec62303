"""The batched steps against plain scikit-learn pipelines, and against R."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from cohortlock.audits.permutation import Procedure, Task
from cohortlock.audits.workers import Workers
from cohortlock.core.classifiers.random_forest import RandomForest
from cohortlock.core.data import Measurements
from cohortlock.core.fitted import fit
from cohortlock.core.folds import Folds
from cohortlock.core.normalisation.median_of_ratios import MedianOfRatios, log_counts
from cohortlock.core.normalisation.tmm import Tmm
from cohortlock.core.pooling import fold_aurocs
from cohortlock.core.registry import build_recipe
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import B, C, Contrast
from cohortlock.data.simulate import Simulation, simulate

import oracle
from lab import source_of

PRIMARY = {"normalisation": "auto", "selection": "moderated_t", "classifier": "ridge"}


def study(scale):
    rng, (table, counts) = np.random.default_rng(0), simulate(Simulation(genes=700))
    values, y = counts.to_numpy(float)[:34], (table["eular response"] == "Good").to_numpy(int)[:34]
    if scale == "continuous":
        values = np.log1p(values) + rng.normal(0, 0.1, values.shape)
        values[:, 1] = values[:, 0] = values[:, 0] + 3 * y
        values[:, 1] += rng.normal(0, 0.2, 34)
        values[rng.random(values.shape) < np.linspace(0, 0.25, 700)] = np.nan
    clinical = {"age": rng.normal(size=34) + y, "male": (rng.random(34) < 0.5) * 1.0}
    clinical["age"][3] = np.nan
    return Measurements(values, list(counts.columns), scale, clinical), y


def out_of_fold(pipeline, X, y, dealt):
    found = np.zeros(dealt.shape)
    for i, (train, test) in enumerate(oracle.splits(dealt)):
        found[i // 5, test] = clone(pipeline).fit(X[train], y[train]).predict_proba(X[test])[:, 1]
    return found


@pytest.mark.parametrize(
    ("normalisation", "selection", "k", "classifier"),
    [
        ("capped_cpm", "moderated_t", 800, "ridge"),
        ("capped_cpm", "moderated_t", 200, "ridge"),
        ("standardised", "moderated_t", 200, "ridge"),
        ("none", "moderated_t", 800, "ridge"),
        ("none", "moderated_t", 200, "ridge"),
        ("tmm", "moderated_t", 200, "ridge"),
        ("median_of_ratios", "f_test", 50, "ridge"),
        ("log_cpm", "moderated_t", 100, "diagonal_lda"),
        ("none", "cohens_d", 30, "svc"),
        ("log_cpm", "f_test", 30, "lightgbm"),
    ],
)
def test_recipes_match_scikit_learn(normalisation, selection, k, classifier):
    data, y = study("continuous" if normalisation in ("none", "standardised") else "counts")
    spec = {"normalisation": normalisation, "selection": {"name": selection, "k": k}, "classifier": classifier}
    dealt = Folds(5, 2).deal(y)
    X = np.column_stack([*data.covariates.values(), oracle.normalised(normalisation, data.values)])
    peer = oracle.Weighted(oracle.omics_pipeline(normalisation, selection, k, classifier), q=2)
    found = Stacker(data).cross_predict([build_recipe(spec, data.scale)], y, dealt)[0][C]
    np.testing.assert_allclose(found, out_of_fold(peer, X, y, dealt), atol=1e-6)


@pytest.mark.parametrize("classifier", ["svc", "ridge", "lightgbm"])
def test_the_papers_joint_view_matches_scikit_learn(classifier):
    (data, y), dealt = study("continuous"), Folds(5, 1).deal(study("continuous")[1])
    spec = {
        "selection": "cohens_d",
        "classifier": classifier,
        "normalisation": "plain",
        "views": "joint",
        "scaling": {"moderation": 0, "clip": None},
    }
    X, peer = (
        np.column_stack([*data.covariates.values(), data.values]),
        make_pipeline(oracle.Joint(2), oracle.Learner(classifier)),
    )
    found = Stacker(data).cross_predict([build_recipe(PRIMARY | spec, data.scale)], y, dealt)[0][C]
    np.testing.assert_allclose(found, out_of_fold(peer, X, y, dealt), atol=1e-6)


def test_null_scores_match_scikit_learn():
    data, y = study("counts")
    X, peer = (
        np.column_stack([*data.covariates.values(), oracle.capped_cpm(data.values)]),
        oracle.Weighted(oracle.omics_pipeline(), 2),
    )
    procedure = Procedure([build_recipe(PRIMARY, "counts")], Stacker(data), Folds(5, 2), Contrast(C))
    right = [
        cross_val_score(
            peer, X, null, cv=oracle.splits(procedure.null_folds(Task(i, null[None]))[0]), scoring="roc_auc"
        ).mean()
        for i, null in enumerate(procedure.null_labels(y, 6))
    ]
    np.testing.assert_allclose(procedure.test(y, 6, Workers(1)).null_scores, right, atol=1e-12)


def test_label_free_and_f_test_selections_match_scikit_learn():
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    data = Measurements(
        rng.normal(size=(30, 80)) * rng.uniform(0.5, 2, 80), [f"f{j:02}" for j in range(80)], "continuous", {}
    )

    def fitted(selection):
        spec = PRIMARY | {"selection": selection, "scaling": {"moderation": 0, "clip": None}}
        return fit(build_recipe(spec, "continuous"), data, y)

    def columns(selection):
        return set(fitted(selection).model.views.omics_inputs()[0].columns[0])

    assert columns("f_test") == set(SelectKBest(f_classif, k=50).fit(data.values, y).get_support(True))
    assert columns({"name": "top_variance", "k": 9}) == set(np.argsort(-data.values.var(0))[:9])
    [inputs] = fitted("pca").model.views.omics_inputs()
    [scores] = inputs.design(data, np.arange(30)[None])
    right = PCA(5).fit_transform((data.values - data.values.mean(0)) / data.values.std(0))
    np.testing.assert_allclose(np.abs(scores), np.abs(right) / np.sqrt(right.var(0).sum()), atol=1e-9)


def test_a_stored_forest_votes_as_scikit_learns_trees_do():
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    x, forest = rng.normal(size=(50, 9)).astype("f4").astype(float), RandomForest(trees=20)
    seeds, votes = np.random.RandomState(0), []
    for _ in range(20):
        weights = np.bincount(seeds.randint(30, size=30), minlength=30)
        tree = DecisionTreeClassifier(max_features="sqrt", min_samples_leaf=2, random_state=seeds).fit(
            x[:30], y, weights
        )
        votes.append(tree.predict_proba(x[30:])[:, 1])
    found = 1 / (1 + np.exp(-forest.grow(x[:30], y).logit(x[30:])))
    np.testing.assert_allclose(found, 0.01 + 0.98 * np.mean(votes, axis=0))


def test_normalisation_factors_match_edger_and_deseq2(shared):
    source, right = source_of(shared / "data/tb/study.yaml"), pd.read_csv(shared / "reference/tb_normalisation.csv")
    london, africa = source.cohort("development"), source.cohort("external")
    assert london.ids + africa.ids == right["sample"].tolist()
    everyone = np.vstack([london.data.values, africa.data.values])
    raw = Tmm().fit(london.data).factors(everyone)
    np.testing.assert_allclose(raw / np.exp(np.log(raw[:42]).mean()), right["tmm_factor"], rtol=0, atol=1e-8)
    sizes = MedianOfRatios().fit(london.data).size_factors(log_counts(everyone))
    np.testing.assert_allclose(sizes, right["deseq2_size_factor"], rtol=0, atol=1e-8)


def test_no_signal_gives_chance_over_200_studies():
    areas, recipe = [], build_recipe(PRIMARY, "counts")
    for seed in range(200):
        table, counts = simulate(Simulation(seed=seed, genes=300, signal=0))
        y = (table["eular response"] == "Good").to_numpy(int)[:34]
        data, dealt = Measurements(counts.to_numpy(float)[:34], list(counts.columns), "counts", {}), Folds(5, 2).deal(y)
        [predicted] = Stacker(data).cross_predict([recipe], y, dealt, (B,))
        areas.append(fold_aurocs(predicted[B], y, dealt).mean())
    assert abs(np.mean(areas) - 0.5) < 0.03
    assert np.std(areas) > 0.05  # a constant prediction would score a half every time
