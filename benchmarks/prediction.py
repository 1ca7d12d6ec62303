"""Do the defaults predict better than common practice? Real cohorts, 34 training samples, the rest for scoring.

python benchmarks/prediction.py [panel] [combining] [noise]
"""

import sys
import warnings
from functools import cache

import numpy as np
from common import DEFAULT, default_candidates, header, row, source_of
from joblib import Parallel, delayed
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cohortlock.core.data import Measurements
from cohortlock.core.development import Candidate, Development
from cohortlock.core.fitted import fit
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import C
from cohortlock.data.simulate import Simulation, simulate

TRAINING, DRAWS = 34, 20


@cache
def cohort(name, role="development"):
    return source_of(name).cohort(role)


def upper_half(values):
    return np.where(np.isnan(values), -1, values > np.nanmedian(values))


def tasks():
    """Name, whether the defaults were tuned on it, training cohort, labels (-1: unused), scoring cohort, flipped."""
    london, africa, liver = cohort("tb"), cohort("tb", "external"), cohort("nafld")
    arthritis, covid = cohort("atrpred"), cohort("gisby")
    fibrosis, activity = liver.rows["fibrosis stage"].astype(int).to_numpy(), liver.data.covariates["nas score"]
    age, severity = arthritis.data.covariates["age"], arthritis.data.covariates["BLDAS"]
    return [
        ("tb London to South Africa", True, london, london.labels, africa, False),
        ("tb London to South Africa", True, london, london.labels, africa, True),
        ("tb South Africa to London", True, africa, africa.labels, london, True),
        ("nafld moderate or early", True, liver, liver.labels, None, False),
        ("nafld moderate or early", True, liver, liver.labels, None, True),
        ("nafld activity 5 or more", True, liver, activity >= 5, None, False),
        ("nafld activity 5 or more", True, liver, activity >= 5, None, True),
        ("nafld fibrosis 2 or 0-1", True, liver, np.where(fibrosis > 2, -1, fibrosis == 2), None, False),
        ("atrpred response", True, arthritis, arthritis.labels, None, False),
        ("atrpred sex", True, arthritis, arthritis.data.covariates["male"], None, False),
        ("atrpred high disease activity", True, arthritis, upper_half(severity), None, False),
        ("gisby COVID-19", True, covid, covid.labels, None, True),
        ("tb South Africa to London", False, africa, africa.labels, london, False),
        ("nafld NASH or NAFL", False, liver, (liver.rows["group in paper"] != "NAFL").to_numpy(), None, False),
        ("nafld fibrosis 3-4 or 2", False, liver, np.where(fibrosis < 2, -1, fibrosis > 2), None, False),
        ("nafld fibrosis 2 or more", False, liver, fibrosis >= 2, None, True),
        ("atrpred older half", False, arthritis, upper_half(age), None, False),
        ("gisby COVID-19", False, covid, covid.labels, None, False),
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


def development_of(data, y):
    recipes = default_candidates(data)
    predicted = Stacker(data).cross_predict(recipes, y, DEFAULT.protocol.folds.deal(y))
    origins = ["primary"] + ["challenger"] * (len(recipes) - 1)
    return Development(tuple(map(Candidate, recipes, origins, predicted)), y, DEFAULT.protocol)


def scores(data, y, new, truth):
    development = development_of(data, y)
    recipes = (development.candidates[0].recipe, development.chosen.recipe)
    predicted = [common_practice(data, y, new), *(fit(each, data, y).predict(new)[C] for each in recipes)]
    return [metric(truth, p) for metric in (roc_auc_score, brier_score_loss) for p in predicted]


def panel():
    methods = ("common", "primary", "protocol")
    header("Task", "Tuned on", *(f"{metric} {method}" for metric in ("AUROC", "Brier") for method in methods))
    found = {True: [], False: []}
    for name, tuned, training, labels, scoring, flipped in tasks():
        draws = (draw(training, labels, scoring, flipped, 1000 + seed) for seed in range(DRAWS))
        found[tuned].append(np.mean(Parallel(-1, max_nbytes=None)(delayed(scores)(*each) for each in draws), axis=0))
        row(name + ", flipped" * flipped, "yes" if tuned else "no", *found[tuned][-1])
    for name, rows in [("tuned on", found[True]), ("kept out", found[False]), ("all", found[True] + found[False])]:
        row(f"**Mean, {name}**", "", *np.mean(rows, axis=0))


def combining():
    """Real expression with two simulated covariates. Noise omics is real expression under shuffled labels."""
    liver = cohort("nafld")
    outcomes = {"moderate or early": liver.labels, "fibrosis 2 or more": liver.rows["fibrosis stage"].astype(int) >= 2}
    header("nafld contrast", "Signal in", "A", "B", "C")
    for name, real in outcomes.items():
        for signal in ("clinical only", "omics only", "both"):
            found = []
            for seed in range(60):
                rng = np.random.default_rng(seed)
                labels = rng.permutation(real) if signal == "clinical only" else real
                data, y, new, truth = draw(liver, labels, None, False, 2000 + seed)
                for each, outcome in ((data, y), (new, truth)):
                    shift = 0.8 * outcome * (signal != "omics only")
                    each.covariates.update({key: rng.normal(size=len(outcome)) + shift for key in "uv"})
                predicted = fit(default_candidates(data)[0], data, y).predict(new)
                found.append([roc_auc_score(truth, p) for p in predicted.values()])
            row(name, signal, *np.mean(found, axis=0))


def replaced(seed, real):
    if real is None:
        _, counts = simulate(Simulation(seed=seed, genes=2000, signal=0, serostatus=0))
        real = Measurements(counts.to_numpy(float)[:TRAINING], list(counts.columns), "counts", {})
    rng = np.random.default_rng(seed)
    clinical = {key: rng.integers(2, size=TRAINING) * 1.0 for key in "uv"}
    data = Measurements(real.values[rng.permutation(len(real.values))[:TRAINING]], real.features, "counts", clinical)
    return development_of(data, rng.permutation(TRAINING) % 2).chosen.origin != "primary"


def noise():
    header("Noise", "Studies", "Share in which the primary is replaced")
    blood = Measurements(cohort("tb").data.values, cohort("tb").data.features, "counts", {})
    for name, real in (("simulated counts", None), ("tb London with random labels", blood)):
        row(name, 200, np.mean(Parallel(-1, max_nbytes=None)(delayed(replaced)(seed, real) for seed in range(200))))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["panel", "combining", "noise"]:
        {"panel": panel, "combining": combining, "noise": noise}[part]()
