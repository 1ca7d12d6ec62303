"""How well do the defaults predict, combine and choose?

python benchmarks/prediction.py [transfer] [left_out] [within] [combining] [choice]
"""

import itertools
import sys
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import transfer as between
from common import DEFAULT, header, row, source_of
from joblib import Parallel, delayed
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cohortlock.core.data import Measurements
from cohortlock.core.fitted import fit
from cohortlock.core.registry import build_recipe
from cohortlock.core.views import C
from cohortlock.data.simulate import Simulation, simulate
from cohortlock.publish.tuned_on import TUNED_ON

from combined_studies import CASES, combination, development_of, sparse_signal_choice

TRAINING, DRAWS = 34, 20
PEERS = ["pamr", "nestedcv", "random_forest", "common_practice", "glmnet"]


def primary(*_):
    return DEFAULT.primary("continuous")


def chosen_by_protocol(task, data, y):
    return development_of(replace(data, covariates={}), y).chosen.recipe


def transfer():
    assert set(between.TASKS["study"]) <= TUNED_ON.keys(), "results must name every study that the defaults know"
    found = between.by_study(pd.read_csv(between.FOLDER / "peers.csv"))
    ours = [between.by_study(between.scores(recipe)).loc["B"] for recipe in (primary, chosen_by_protocol)]
    for metric, last in (("auroc", "cohortlock_0.1.0"), ("brier", "training_prevalence")):
        columns = [*(each[metric] for each in ours), *(found.loc[name, metric] for name in [*PEERS, last])]
        table = pd.concat(columns, axis=1)
        header(metric, "primary", "protocol", *PEERS, last)
        for study, values in table.iterrows():
            row(study, *values)
        row("**Mean**", *(f"{value:.4f}" for value in table.mean()))


def left_out():
    """Each study is scored with the settings that do best on the other eight."""
    found = {}
    for settings in itertools.product(["auto", "none"], [200, 800], [1, 2], [True, False], [1.5, 3]):
        normalisation, k, moderation, steep, clip = settings
        selection = {"name": "moderated_t", "k": k, "moderation": moderation, "steep": steep}
        spec = {
            "normalisation": normalisation,
            "selection": selection,
            "classifier": "ridge",
            "scaling": {"clip": clip},
        }
        recipe = build_recipe(spec, "continuous")
        found[str(settings)] = between.by_study(between.scores(lambda *_, own=recipe: own)).loc["B"]
    areas = pd.DataFrame({settings: scores["auroc"] for settings, scores in found.items()})
    best = {study: areas.drop(study).mean().idxmax() for study in areas.index}
    header("Left out", "Normalisation, k, moderation, steep, clip", "AUROC", "Brier")
    for study, settings in best.items():
        row(study, settings, *found[settings].loc[study])
    row("**Mean**", "", *np.mean([found[settings].loc[study] for study, settings in best.items()], axis=0))


@cache
def cohort(name, role="development"):
    return source_of(name).cohort(role)


def upper_half(values):
    return np.where(np.isnan(values), -1, values > np.nanmedian(values))


def tasks():
    """Name, training cohort, labels (-1: unused), scoring cohort, flipped."""
    london, africa, liver = cohort("tb"), cohort("tb", "external"), cohort("nafld")
    arthritis, covid = cohort("atrpred"), cohort("gisby")
    fibrosis, activity = liver.rows["fibrosis stage"].astype(int).to_numpy(), liver.data.covariates["nas score"]
    age, severity = arthritis.data.covariates["age"], arthritis.data.covariates["BLDAS"]
    return [
        ("tb London to South Africa", london, london.labels, africa, False),
        ("tb London to South Africa", london, london.labels, africa, True),
        ("tb South Africa to London", africa, africa.labels, london, True),
        ("nafld moderate or early", liver, liver.labels, None, False),
        ("nafld moderate or early", liver, liver.labels, None, True),
        ("nafld activity 5 or more", liver, activity >= 5, None, False),
        ("nafld activity 5 or more", liver, activity >= 5, None, True),
        ("nafld fibrosis 2 or 0-1", liver, np.where(fibrosis > 2, -1, fibrosis == 2), None, False),
        ("atrpred response", arthritis, arthritis.labels, None, False),
        ("atrpred sex", arthritis, arthritis.data.covariates["male"], None, False),
        ("atrpred high disease activity", arthritis, upper_half(severity), None, False),
        ("gisby COVID-19", covid, covid.labels, None, True),
        ("tb South Africa to London", africa, africa.labels, london, False),
        ("nafld NASH or NAFL", liver, (liver.rows["group in paper"] != "NAFL").to_numpy(), None, False),
        ("nafld fibrosis 3-4 or 2", liver, np.where(fibrosis < 2, -1, fibrosis > 2), None, False),
        ("nafld fibrosis 2 or more", liver, fibrosis >= 2, None, True),
        ("atrpred older half", arthritis, upper_half(age), None, False),
        ("gisby COVID-19", covid, covid.labels, None, False),
    ]


def draw(training, labels, scoring, flipped, seed):
    labels = np.asarray(labels, int)
    usable = np.flatnonzero(labels >= 0)
    chosen, rest = train_test_split(usable, train_size=TRAINING, stratify=labels[usable], random_state=seed)
    y, values, features = labels[chosen], training.data.values, training.data.features
    if flipped:
        y[np.random.default_rng(seed).choice(TRAINING, TRAINING // 4, replace=False)] ^= 1
    new, truth = (scoring.data.values, scoring.labels) if scoring else (values[rest], labels[rest])
    scale = "counts" if len(features) > 10_000 else "continuous"
    return Measurements(values[chosen], features, scale, {}), y, Measurements(new, features, scale, {}), truth


def common_practice(data, y, new):
    def logged(each):
        x = each.values
        return np.log2(x / x.sum(axis=1, keepdims=True) * 1e6 + 1) if each.scale == "counts" else x

    imputer = [] if data.scale == "counts" else [SimpleImputer(strategy="median")]
    pipeline = make_pipeline(*imputer, SelectKBest(f_classif, k=50), StandardScaler(), LogisticRegression(C=1))
    with warnings.catch_warnings(action="ignore"):  # constant genes
        return pipeline.fit(logged(data), y).predict_proba(logged(new))[:, 1]


def scores(data, y, new, truth):
    development = development_of(data, y)
    recipes = (development.candidates[0].recipe, development.chosen.recipe)
    predicted = [common_practice(data, y, new), *(fit(each, data, y).predict(new)[C] for each in recipes)]
    return [metric(truth, p) for metric in (roc_auc_score, brier_score_loss) for p in predicted]


def within():
    """18 tasks on four studies: 34 training samples, and the other cohort or the remaining subjects for scoring."""
    methods = ("common", "primary", "protocol")
    header("Task", *(f"{metric} {method}" for metric in ("AUROC", "Brier") for method in methods))
    found = []
    for name, training, labels, scoring, flipped in tasks():
        draws = (draw(training, labels, scoring, flipped, 1000 + seed) for seed in range(DRAWS))
        found.append(np.mean(Parallel(-1, max_nbytes=None)(delayed(scores)(*each) for each in draws), axis=0))
        row(name + ", flipped" * flipped, *found[-1])
    row("**Mean**", *(f"{value:.4f}" for value in np.mean(found, axis=0)))


def combining():
    header("Simulated", "Subjects", "A", "B", "C", "C's median slope")
    for subjects, case in itertools.product((120, 34), CASES):
        found = np.array(Parallel(-1)(delayed(combination)(1000 + seed, subjects, case) for seed in range(100)))
        row(case, subjects, *found[:, :3].mean(axis=0), f"{np.median(found[:, 3]):.2f}")
    tasks = between.TASKS[between.TASKS["study"].isin(list(between.COVARIATES))]
    table = between.by_study(between.scores(primary, tasks))["auroc"].unstack("method")
    table["better"] = table[["A", "B"]].max(axis=1)
    header("Real", "A", "B", "C", "The better of A and B")
    for study, values in table.iterrows():
        row(study, *values)
    row("**Mean**", *table.mean())


def replaced(seed, real, covariates):
    if real is None:
        _, counts = simulate(Simulation(seed=seed, genes=2000, signal=0, serostatus=0))
        real = Measurements(counts.to_numpy(float)[:TRAINING], list(counts.columns), "counts", {})
    rng = np.random.default_rng(seed)
    clinical = {key: rng.integers(2, size=TRAINING) * 1.0 for key in covariates}
    data = Measurements(real.values[rng.permutation(len(real.values))[:TRAINING]], real.features, "counts", clinical)
    return development_of(data, rng.permutation(TRAINING) % 2).chosen.origin != "primary"


def choice():
    header("Truth", "Subjects", "Studies", "The primary is replaced")
    blood = Measurements(cohort("tb").data.values, cohort("tb").data.features, "counts", {})
    noises = {"noise: simulated counts": None, "noise: tb London with random labels": blood}
    for (name, real), covariates in itertools.product(noises.items(), ("uv", "")):
        found = Parallel(-1, max_nbytes=None)(delayed(replaced)(seed, real, covariates) for seed in range(400))
        row(f"{name}, {len(covariates)} covariates", TRAINING, 400, f"{np.mean(found):.1%}")
    gain, chosen = np.transpose(Parallel(-1)(delayed(sparse_signal_choice)(1000 + seed) for seed in range(200)))
    row(f"a challenger is better by {gain.mean():.3f}", 300, 200, f"{chosen.mean():.1%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (transfer, left_out, within, combining, choice)}
    for name in sys.argv[1:] or parts:
        parts[name]()
