"""One set of checks over every choice in conf/."""

import dataclasses
import json
import sys

import numpy as np
import pytest

from cohortlock.config import GROUPS, load_config
from cohortlock.data.simulate import Simulation, simulate
from cohortlock.metrics.discrimination import auroc
from cohortlock.model.batch import Data
from cohortlock.model.fitted import Fitted
from cohortlock.model.registry import STEPS, build_step
from cohortlock.model.storage import dump_model, load_model
from cohortlock.report.result import Design, Record
from cohortlock.report.standalone import develop_and_fit, final_evaluation
from cohortlock.report.submission import submission_files
from cohortlock.validation.cross_validation import cross_predict
from cohortlock.validation.folds import Folds

from lab import ROOT, Lab, process, source_of

CHOICES = [f"{group}={path.stem}" for group in GROUPS for path in sorted((ROOT / "conf" / group).glob("*.yaml"))]
DEFAULTS = ("normalisation=auto", "selection=moderated_t", "classifier=ridge")
GENES = [f"SIM{j + 1:06}" for j in range(300)]


@pytest.fixture(scope="module", params=[choice for choice in CHOICES if choice not in DEFAULTS])
def case(request, tmp_path_factory):
    """The recipe, and the scale that it runs on."""
    words, scale = [request.param], "continuous" if request.param.endswith("=none") else "counts"
    if request.param.endswith("gene_sets"):
        path = tmp_path_factory.mktemp("sets") / "my sets, v1.gmt"
        path.write_text("".join(f"set{i}\tnote\t" + "\t".join(GENES[i * 20 : i * 20 + 20]) + "\n" for i in range(5)))
        words.append(f"selection.file={path}")
    words += ["classifier.trees=30"] * request.param.endswith("forest")
    [recipe] = load_config("develop", words).recipes(scale)
    return recipe, scale


def cohort(scale, seed=0, planted=False, n=63):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    values = simulate(Simulation(seed=seed, genes=300, signal=0))[1].to_numpy(float, copy=True)[:n]
    values[:, :20] = (values[:, :20] * (1 + 5 * y[:, None] * planted)).round()
    if scale == "continuous":
        values = np.where(rng.random(values.shape) < 0.05, np.nan, np.log1p(values))
    clinical = {"age": rng.normal(size=n), "site": rng.choice(["a", "b", "c", ""], n).astype(object)}
    return Data(values, GENES, scale, clinical), y


def rows_of(data, rows):
    return Data(
        data.values[rows], data.features, data.scale, {key: column[rows] for key, column in data.clinical.items()}
    )


def test_conf_and_classes_agree():
    assert set(CHOICES) - {"normalisation=auto"} == {
        f"{group}={kind.name}" for group in GROUPS for kind in STEPS[group]
    }
    for choice in set(CHOICES) - {"normalisation=auto"}:
        group, name = choice.split("=")
        assert build_step(group, load_config("develop", [choice]).specs[0][group]) == build_step(group, name)


def test_held_out_rows_and_labels_change_nothing(case):
    (recipe, scale), dealt = case, np.arange(35)[None] % 5
    (data, y), (other, _) = cohort(scale, n=35), cohort(scale, seed=1, n=35)
    held, watched = np.flatnonzero(dealt[0] == 0)[1:], 0
    before = cross_predict([recipe], data, y, dealt)[0, :, 0, watched]
    changed, flipped = rows_of(data, np.arange(35)), y.copy()
    changed.values[held], flipped[dealt[0] == 0] = other.values[held, ::-1] * 1e6, 1 - y[dealt[0] == 0]
    changed.clinical["age"][held], changed.clinical["site"][held] = 1e9, "elsewhere"
    np.testing.assert_array_equal(cross_predict([recipe], changed, flipped, dealt)[0, :, 0, watched], before)
    alone = Fitted.fit(recipe, rows_of(data, dealt[0] != 0), y[dealt[0] != 0]).predict(rows_of(data, [watched]))
    np.testing.assert_allclose(np.ravel(list(alone.values())), before, atol=2e-8)


def test_learns_from_27_rows_and_scores_alone_again_and_after_storage(case):
    recipe, scale = case
    data, y = cohort(scale, planted=True)
    training, new = rows_of(data, slice(27)), rows_of(data, slice(27, None))
    fitted = Fitted.fit(recipe, training, y[:27])
    scored = fitted.predict(new)
    assert auroc(y[27:], scored["B"]) > 0.9
    assert auroc(y[27:], scored["C"]) > 0.85
    for i in range(0, 36, 7):
        assert fitted.predict(rows_of(new, [i]))["C"][0] == scored["C"][i]
    stored = load_model(json.loads(json.dumps(dump_model(fitted))))
    for again in (stored, Fitted.fit(recipe, rows_of(data, slice(27)), y[:27])):
        np.testing.assert_equal(again.predict(new), scored)


def test_chance_on_noise(case):
    recipe, scale = case
    areas = []
    for seed in range(20):
        data, y = cohort(scale, seed)
        areas.append(
            auroc(
                y[27:],
                Fitted.fit(recipe, rows_of(data, slice(27)), y[:27]).predict(rows_of(data, slice(27, None)))["B"],
            )
        )
    assert abs(np.mean(areas) - 0.5) < 0.07


@pytest.mark.parametrize("views", ["added", "joint"])
def test_no_usable_feature_gives_the_prevalence(case, views):
    recipe, scale = case
    data, y = Data(np.ones((12, 300)), GENES, scale), np.arange(12) % 3 // 2
    scored = Fitted.fit(dataclasses.replace(recipe, views=views), data, y).predict(data)
    np.testing.assert_allclose(list(scored.values()), 1 / 3, atol=1e-7)


def test_the_exported_script_reproduces_it(case, tmp_path):
    (recipe, scale), lab, folds = case, Lab(tmp_path), Folds(3, 1)
    source = source_of(lab.folder / "study.yaml", **{"omics.scale": scale})
    internal, fitted = develop_and_fit(source.study, Design(recipe, folds), lab.cohort())
    external = final_evaluation(source.study, fitted, lab.cohort("external"))
    record = Record(("one",), None, True, 1, 50, False)
    files = submission_files(source, Design(recipe, folds), record, (), internal, external)
    (tmp_path / "analysis.py").write_text(files["analysis.py"])
    process(sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F", tmp_path / "analysis.py")
    # Uncompiled, which is quicker at this size, and shows that the compiler changes no digit.
    process(sys.executable, "analysis.py", cwd=tmp_path, env={"NUMBA_DISABLE_JIT": "1"})
    for name in ("predictions.csv", "result.md"):
        assert (tmp_path / name).read_text() == files[name]
    assert ("class Svc" in files["analysis.py"]) == (recipe.classifier.name in ("svc", "average"))
