from dataclasses import replace
from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from cohortlock.core.data import Measurements
from cohortlock.core.fitted import fit
from cohortlock.core.folds import Folds
from cohortlock.core.registry import build_recipe
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import B, C
from cohortlock.explain.attribution import attribute
from cohortlock.explain.coefficients import fold_coefficients
from cohortlock.explain.cohort_table import characteristics
from cohortlock.explain.sensitivity import BatchCentring

from null_studies import small_study


def recipe_of(classifier="ridge", selection="cohens_d", views="weighted"):
    return build_recipe(
        {"normalisation": "none", "selection": selection, "classifier": classifier, "views": views}, "continuous"
    )


@pytest.mark.parametrize("views", ["weighted", "joint"])
@pytest.mark.parametrize(
    ("classifier", "selection"),
    [(name, "cohens_d") for name in ("ridge", "svc", "lightgbm", "xgboost", "average")] + [("diagonal_lda", "pca")],
)
def test_attributions_add_up_to_the_prediction(classifier, selection, views):
    data, y = small_study(0, informative=True, signal=2)
    data.covariates["site"] = np.array(["a", "b", "c"] * 11 + [""], object)
    fitted = fit(recipe_of(classifier, selection, views), data, y)
    found = attribute(fitted.model, data, y, 5, 0)
    np.testing.assert_allclose(expit(found.shares.sum(axis=1) + found.base), fitted.predict(data)[C], atol=1e-6)
    assert selection == "pca" or sum(name >= "f090" for name in found.shares.columns[:4]) >= 3


def test_tree_attributions_are_the_shapley_values_of_the_trees():
    """By Shapley's formula over every subset. An unknown input sends a subject down both branches, as training did."""
    data, y = small_study(0, signal=1)
    fitted = fit(recipe_of("lightgbm", {"name": "f_test", "k": 3}, "joint"), data, y)
    [term], _ = fitted.model.views.terms(data)
    trees = [tree["tree_structure"] for tree in term.learner.ensembles[0].booster.dump_model()["tree_info"]]

    def expected(node, x, known):
        if "leaf_value" in node:
            return node["leaf_value"]
        children = [node["left_child"], node["right_child"]]
        if node["split_feature"] in known:
            return expected(children[int(x[node["split_feature"]] > node["threshold"])], x, known)
        counts = [child.get("internal_count", child.get("leaf_count")) for child in children]
        return np.average([expected(child, x, known) for child in children], weights=counts)

    ours = term.learner.attribute(term.design, 0).values
    assert np.abs(ours).max() > 0.1
    for x, shares in zip(term.design[:4].astype("f4").astype(float), ours, strict=False):
        worth = cache(lambda known, x=x: sum(expected(tree, x, known) for tree in trees))
        right = np.zeros(5)
        for order in permutations(range(5)):
            for place, column in enumerate(order):
                right[column] += (worth(frozenset(order[: place + 1])) - worth(frozenset(order[:place]))) / 120
        np.testing.assert_allclose(shares, right, atol=1e-9)


@pytest.mark.parametrize("classifier", ["ridge", "svc"])
def test_permutation_importance_is_the_fall_in_auroc(classifier):
    from sklearn.metrics import roc_auc_score

    data, y = small_study(0, signal=1)
    fitted = fit(recipe_of(classifier, {"name": "f_test", "k": 3}), data, y)
    found = attribute(fitted.model, data, y, 8, 0)
    name, areas = next(name for name in found.importance.index if name.startswith("f")), []
    for order in np.argsort(np.random.default_rng(0).random((8, len(y))), axis=1):
        values = data.values.copy()
        values[:, data.features.index(name)] = values[order, data.features.index(name)]
        areas.append(
            roc_auc_score(y, fitted.predict(Measurements(values, data.features, data.scale, data.covariates))[C])
        )
    assert found.importance[name] == pytest.approx(roc_auc_score(y, fitted.predict(data)[C]) - np.mean(areas))


def test_planted_coefficients_are_positive_in_every_fold():
    data, y = small_study(0, signal=3)
    top = fold_coefficients(recipe_of(), Stacker(data), y, Folds().deal(y)).head(5)
    assert (top["feature"] >= "f090").all()
    assert (top["share positive"] == 1).all()


def test_batch_centring_removes_a_batch_effect_using_training_rows_only():
    (data, y), batch = small_study(0, signal=1), np.arange(34) % 3
    dealt = Folds(5, 1).deal(y)

    def predicted(values):
        stacker = BatchCentring(replace(data, values=values), np.repeat(batch[:, None], 100, axis=1))
        return stacker.cross_predict([recipe_of()], y, dealt, (B,))[0][B][0]

    right, others = predicted(data.values), (dealt[0] == dealt[0, 0]) & (np.arange(34) > 0)
    np.testing.assert_allclose(predicted(data.values + 5 * batch[:, None]), right, atol=1e-7)
    assert predicted(data.values + 100 * others[:, None])[0] == right[0]


def test_cohort_table_matches_scipy():
    rng, y = np.random.default_rng(1), np.arange(30) % 2
    age, sex = rng.normal(size=30) + y, rng.choice(["f", "m"], 30).astype(object)
    age[0] = np.nan
    table = characteristics({"age": age, "sex": sex}, y).set_index("variable")
    a, b = age[y == 1], age[y == 0][1:]
    assert table.loc["age", "p"] == stats.mannwhitneyu(a, b).pvalue
    assert table.loc["age", "standardised difference"] == pytest.approx(
        stats.ttest_ind(a, b)[0] * (1 / 15 + 1 / 14) ** 0.5
    )
    assert table.loc["age", "positive"] == f"{a.mean():.4g} ({a.std(ddof=1):.3g})"
    assert table.loc["sex: f", "p"] == pytest.approx(stats.fisher_exact(pd.crosstab(sex, y)).pvalue)
