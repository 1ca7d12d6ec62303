"""One set of checks over every choice in conf/."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cohortlock.commands.request import parse_request
from cohortlock.core.added import Added, Weighted
from cohortlock.core.data import Measurements
from cohortlock.core.fitted import fit
from cohortlock.core.joint import Joint
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.registry import STEPS, build_step
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import B, C
from cohortlock.data.simulate import Simulation, simulate
from cohortlock.tracking.model_file import model_document, read_model

from exporting import reproduced_script
from lab import ROOT, Lab

STEPS_IN_CONF = ("normalisation", "selection", "classifier")
CHOICES = [f"{group}={path.stem}" for group in STEPS_IN_CONF for path in sorted((ROOT / "conf" / group).glob("*.yaml"))]
BY_SCALE = ("normalisation=auto", "normalisation=plain")
DEFAULTS = (*BY_SCALE, "selection=moderated_t", "classifier=ridge")
SCALES = {"none": "continuous", "standardised": "continuous", "log_tpm": "tpm", "log_intensity": "intensity"}
GENES = [f"SIM{j + 1:06}" for j in range(300)]
REQUIRED = {
    "selection=fixed": [f"selection.features=[{','.join(GENES[:20])}]"],
    "normalisation=reference_genes": [f"normalisation.genes=[{','.join(GENES[-3:])}]"],
}


@pytest.fixture(scope="module", params=[choice for choice in CHOICES if choice not in DEFAULTS])
def case(request, tmp_path_factory):
    """The recipe, and the scale that it runs on."""
    words, scale = [request.param], SCALES.get(request.param.partition("=")[2], "counts")
    if request.param.endswith("gene_sets"):
        path = tmp_path_factory.mktemp("sets") / "my sets, v1.gmt"
        path.write_text("".join(f"set{i}\tnote\t" + "\t".join(GENES[i * 20 : i * 20 + 20]) + "\n" for i in range(5)))
        words.append(f"selection.file={path}")
    words += REQUIRED.get(request.param, [])
    words += ["classifier.trees=30"] * request.param.endswith("forest")
    words += ["normalisation.min_features=100"] * request.param.endswith("standardised")
    [recipe] = parse_request("develop", words).recipes(scale)
    return recipe, scale


def cohort(scale, seed=0, planted=False, n=63):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    values = simulate(Simulation(seed=seed, genes=300, signal=0))[1].to_numpy(float, copy=True)[:n]
    values[:, :20] = (values[:, :20] * (1 + 5 * y[:, None] * planted)).round()
    if scale == "continuous":
        values = np.where(rng.random(values.shape) < 0.05, np.nan, np.log1p(values))
    values = values + (scale == "intensity")
    values[:, -3:] += 500 * (scale == "counts")  # the reference genes
    clinical = {"age": rng.normal(size=n), "site": rng.choice(["a", "b", "c", ""], n).astype(object)}
    return Measurements(values, GENES, scale, clinical), y


def test_conf_and_classes_agree():
    assert set(CHOICES) - set(BY_SCALE) == {f"{group}={kind.name}" for group in STEPS_IN_CONF for kind in STEPS[group]}
    for choice in set(CHOICES) - {*BY_SCALE, *REQUIRED}:
        group, name = choice.split("=")
        assert build_step(group, parse_request("develop", [choice]).configs.recipes[0][group]) == build_step(
            group, name
        )


def test_held_out_rows_and_labels_change_nothing(case):
    (recipe, scale), dealt = case, np.arange(35)[None] % 5
    (data, y), (other, _) = cohort(scale, n=35), cohort(scale, seed=1, n=35)
    held, watched = np.flatnonzero(dealt[0] == 0)[1:], 0

    def out_of_fold_of(data, y):
        return [p[0, watched] for p in Stacker(data).cross_predict([recipe], y, dealt)[0].values()]

    before = out_of_fold_of(data, y)
    changed, flipped = data.take(np.arange(35)), y.copy()
    changed.values[held], flipped[dealt[0] == 0] = other.values[held, ::-1] * 1e6, 1 - y[dealt[0] == 0]
    changed.covariates["age"][held], changed.covariates["site"][held] = 1e9, "elsewhere"
    np.testing.assert_array_equal(out_of_fold_of(changed, flipped), before)
    alone = fit(recipe, data.take(dealt[0] != 0), y[dealt[0] != 0]).predict(data.take([watched]))
    np.testing.assert_allclose(np.ravel(list(alone.values())), before, atol=2e-8)


def test_learns_from_27_rows_and_scores_alone_again_and_after_storage(case):
    recipe, scale = case
    data, y = cohort(scale, planted=True)
    training, new = data.take(slice(27)), data.take(slice(27, None))
    fitted = fit(recipe, training, y[:27])
    scored = fitted.predict(new)
    assert auroc(y[27:], scored[B]) > 0.9
    assert auroc(y[27:], scored[C]) > 0.85
    for i in range(0, 36, 7):
        assert fitted.predict(new.take([i]))[C][0] == scored[C][i]
    stored = read_model(json.loads(json.dumps(model_document(recipe, fitted))))
    for again in (stored, fit(recipe, data.take(slice(27)), y[:27])):
        np.testing.assert_equal(again.predict(new), scored)


def test_chance_on_noise(case):
    recipe, scale = case
    areas = []
    for seed in range(20):
        data, y = cohort(scale, seed)
        areas.append(
            auroc(
                y[27:],
                fit(recipe, data.take(slice(27)), y[:27]).predict(data.take(slice(27, None)))[B],
            )
        )
    assert abs(np.mean(areas) - 0.5) < 0.07
    assert np.std(areas) > 0.03  # a constant prediction would score a half every time


@pytest.mark.parametrize("views", [Weighted, Added, Joint])
def test_no_usable_feature_gives_the_prevalence(case, views):
    recipe, scale = case
    data, y = Measurements(np.ones((12, 300)), GENES, scale, {}), np.arange(12) % 3 // 2
    scored = fit(replace(recipe, views=views), data, y).predict(data)
    np.testing.assert_allclose(list(scored.values()), 1 / 3, atol=1e-7)


@pytest.mark.parametrize("views", [Weighted, Joint])
def test_the_exported_script_reproduces_it(case, views, tmp_path):
    recipe, scale = case
    Lab(tmp_path)
    script = reproduced_script(tmp_path / "study.yaml", replace(recipe, views=views), **{"omics.scale": scale})
    assert ("class Svc" in script) == (recipe.classifier.name in ("svc", "average"))
    assert "numba" not in script
