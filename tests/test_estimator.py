import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from cohortlock import OmicsClassifier, cross_val_predict, permutation_test
from cohortlock.data.simulate import Simulation, simulate


@pytest.fixture
def study():
    table, counts = simulate(Simulation(genes=300, signal=1.5))
    return counts.join(table["rf status"].rename("rf"))[:63], table["eular response"][:63]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [OmicsClassifier(), OmicsClassifier(scale="continuous")])
def test_scikit_learns_own_checks(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {each["check_name"]: str(each["exception"]) for each in results if each["status"] == "failed"} == {}


def test_columns_go_by_name_and_labels_keep_their_spelling(study):
    X, y = study
    model = OmicsClassifier(scale="counts", clinical=["rf"]).fit(X[:34], y[:34])
    right = model.predict_proba(X[34:])
    assert model.classes_.tolist() == ["Good", "None"]
    assert roc_auc_score(y[34:], right[:, 1]) > 0.8
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(X[34:].iloc[:, ::-1].assign(note="x")), right
    )
    np.testing.assert_array_equal(model.fit(X[:34].iloc[:, ::-1], y[:34]).predict_proba(X[34:]), right)
    with pytest.raises(ValueError, match=model.selected_features_[0]):
        model.predict_proba(X.drop(columns=model.selected_features_[0]))


def test_it_works_in_a_grid_search(study):
    search = GridSearchCV(
        OmicsClassifier(clinical=["rf"]), {"selection": ["pca", {"name": "f_test", "k": 5}]}, scoring="roc_auc"
    )
    assert search.fit(*study).best_score_ > 0.8


def test_cross_validation_and_permutation(study):
    model, (X, y) = OmicsClassifier(clinical=["rf"]), study
    assert list(cross_val_predict(model, X, y, n_repeats=2)) == ["clinical_only", "omics_only", "combined"]
    result = permutation_test(model, X, y, n_splits=5, n_repeats=2, n_permutations=19, random_state=0)
    assert (result.p_value, len(result.null_scores)) == (0.05, 19)
    assert permutation_test(model, X, y, n_repeats=2, n_permutations=19, added_value=True).p_value == 0.05


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({}, lambda X, y: (X, y), "'rf' are not numeric"),
        ({"clinical": ["age"]}, lambda X, y: (X, y), "'age' are absent"),
        ({"clinical": ["rf"]}, lambda X, y: (X.assign(SIM000001=-1), y), "not counts"),
        ({"clinical": ["rf"]}, lambda X, y: (X, y[::-1]), "different orders"),
        ({"clinical": ["rf"]}, lambda X, y: (X.assign(rf=["<5"] + ["7"] * 62), y), "holds '<5'"),
        ({"scale": "continuous", "normalisation": "tmm"}, lambda X, y: (X, y), "cannot run on continuous"),
    ],
)
def test_mistakes_are_named(study, settings, change, message):
    with pytest.raises(ValueError, match=message):
        OmicsClassifier(**settings).fit(*change(*study))


def test_cross_val_predict_is_near_a_half_on_useless_covariates():
    """V7."""
    y, pooled, within = np.repeat([1, 0], [18, 16]), [], []
    for seed in range(300):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(34, 12))).assign(u=rng.integers(2, size=34), v=rng.integers(2, size=34))
        model = OmicsClassifier(scale="continuous", clinical=["u", "v"])
        predicted = cross_val_predict(model, X, y, random_state=10**6 + seed)
        pooled.append(roc_auc_score(y, predicted["clinical_only"]))
        within.append(predicted.attrs["fold_auroc"]["clinical_only"])
    assert np.mean(pooled) > 0.43
    assert np.mean(within) == pytest.approx(0.5, abs=0.02)


def test_the_right_feature_is_selected_among_over_a_million():
    """V13."""
    y = np.arange(8) % 2
    X = np.random.default_rng(0).normal(size=(8, 2**20 + 50))
    X[:, 999_999] += 1000 * y  # the last in order of name
    model = OmicsClassifier(scale="continuous", selection={"name": "f_test", "k": 1}).fit(X, y)
    assert model.selected_features_ == ["999999"]
    with pytest.raises(ValueError, match="over the limit"):
        model.fit(np.ones((40_000, 2)), np.arange(40_000) % 2)


@pytest.mark.parametrize("recipe", [{}, {"selection": "pca"}, {"selection": "all", "classifier": "elastic_net"}])
def test_coef_gives_the_log_odds(recipe):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(40, 8)), columns=list("hgfedcba")), np.arange(40) % 2
    X = X.assign(a=X["a"] + y, age=rng.normal(50, 9, 40) + 5 * y, sex=rng.choice(["f", "m"], 40))
    model = OmicsClassifier(scale="continuous", clinical=["age", "sex"], scaling={"clip": None}, **recipe).fit(X, y)
    numbers = X.assign(sex=X["sex"] == "m").to_numpy(float)
    assert np.ptp(logit(model.predict_proba(X)[:, 1]) - numbers @ model.coef_[0]) < 1e-5
    assert not hasattr(model.set_params(classifier="svc").fit(X, y), "coef_")


def test_nested_parameters_and_any_classifier_in_a_grid(study):
    X, y = study[0].drop(columns="rf"), study[1]
    grid = {"selection__k": [3, 7], "classifier": [LogisticRegression(), LinearSVC()], "classifier__C": [0.1, 1]}
    best = GridSearchCV(OmicsClassifier(), grid, cv=3, scoring="roc_auc", error_score="raise").fit(X, y)
    assert len(best.best_estimator_.selected_features_) == best.best_params_["selection__k"]
    assert best.best_score_ > 0.7
    assert OmicsClassifier().get_params()["selection__k"] == 800


def test_a_scikit_learn_classifier_gives_its_own_probabilities():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 6)), np.arange(40) % 2
    plain = {"scale": "continuous", "selection": "all", "scaling": {"clip": None, "moderation": 0}}
    found = OmicsClassifier(classifier=GaussianNB(), **plain).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(found, GaussianNB().fit(X, y).predict_proba(X), atol=1e-6)
