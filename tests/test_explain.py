import numpy as np
import pytest
from scipy.special import expit

from cohortlock.explain.attribution import _terms, explain_model
from cohortlock.explain.coefficients import fold_coefficients
from cohortlock.explain.sensitivity import centred_within
from cohortlock.model.batch import Data
from cohortlock.model.fitted import Fitted
from cohortlock.model.registry import build_recipe
from cohortlock.validation.cross_validation import cross_predict
from cohortlock.validation.folds import Folds

from null_studies import small_study

pytestmark = pytest.mark.filterwarnings("ignore:::shap")


def recipe_of(classifier="ridge", selection="cohens_d", views="added"):
    return build_recipe(
        {"normalisation": "none", "selection": selection, "classifier": classifier, "views": views}, "continuous"
    )


@pytest.mark.parametrize("views", ["added", "joint"])
@pytest.mark.parametrize(
    ("classifier", "selection"),
    [(name, "cohens_d") for name in ("ridge", "svc", "lightgbm", "xgboost", "average")] + [("diagonal_lda", "pca")],
)
def test_attributions_add_up_to_the_prediction(classifier, selection, views):
    data, y = small_study(0, informative=True, signal=2)
    data.clinical["site"] = np.array(["a", "b", "c"] * 11 + [""], object)
    fitted = Fitted.fit(recipe_of(classifier, selection, views), data, y)
    found = explain_model(fitted, data, y, 5, 0)
    np.testing.assert_allclose(expit(found.attributions.sum(axis=1) + found.base), fitted.predict(data)["C"], atol=1e-6)
    assert selection == "pca" or sum(name >= "f090" for name in found.attributions.columns[:4]) >= 3


def test_tree_attributions_equal_the_shap_librarys():
    import shap

    data, y = small_study(0, signal=1)
    [term], _ = _terms(Fitted.fit(recipe_of("lightgbm", views="joint"), data, y), data)
    right = shap.TreeExplainer(term.state["learned"][0]).shap_values(term.design.astype("f4").astype(float))
    assert np.abs(right).max() > 0.1
    np.testing.assert_allclose(term.attribute(0)[1], right, atol=1e-12)


@pytest.mark.parametrize("classifier", ["ridge", "svc"])
def test_permutation_importance_is_the_fall_in_auroc(classifier):
    from sklearn.metrics import roc_auc_score

    data, y = small_study(0, signal=1)
    fitted = Fitted.fit(recipe_of(classifier, {"name": "f_test", "k": 3}), data, y)
    found = explain_model(fitted, data, y, 8, 0)
    name, areas = next(name for name in found.importance.index if name.startswith("f")), []
    for order in np.argsort(np.random.default_rng(0).random((8, len(y))), axis=1):
        values = data.values.copy()
        values[:, data.features.index(name)] = values[order, data.features.index(name)]
        areas.append(roc_auc_score(y, fitted.predict(Data(values, data.features, data.scale, data.clinical))["C"]))
    assert found.importance[name] == pytest.approx(roc_auc_score(y, fitted.predict(data)["C"]) - np.mean(areas))


def test_planted_coefficients_are_positive_in_every_fold():
    data, y = small_study(0, signal=3)
    top = fold_coefficients(recipe_of(), data, y, Folds().deal(y)).head(5)
    assert (top["feature"] >= "f090").all()
    assert (top["share positive"] == 1).all()


def test_batch_centring_removes_a_batch_effect_using_training_rows_only():
    (data, y), batch = small_study(0, signal=1), np.arange(34) % 3
    recipe, dealt = centred_within(np.repeat(batch[:, None], 100, axis=1), recipe_of()), Folds(5, 1).deal(y)

    def predicted(values):
        return cross_predict([recipe], Data(values, data.features, data.scale), y, dealt, "B")[0, 0, 0]

    right, others = predicted(data.values), (dealt[0] == dealt[0, 0]) & (np.arange(34) > 0)
    np.testing.assert_allclose(predicted(data.values + 5 * batch[:, None]), right, atol=1e-7)
    assert predicted(data.values + 100 * others[:, None])[0] == right[0]
