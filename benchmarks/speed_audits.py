"""The Python interface against `permutation_test_score` and `cross_val_predict`."""

import numpy as np
from common import header, row, simulated, timed
from sklearn import model_selection

from cohortlock import OmicsClassifier, cross_val_predict, permutation_test
from cohortlock.audits.permutation import Procedure
from cohortlock.core.folds import Folds, balanced_training
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import C, Contrast
from cohortlock.estimator import _problem

import oracle

PERMUTATIONS, FOLDS = 500, Folds(5, 10, 0)
SMALL, LARGE, UNTUNED = [(47, 1449), (34, 25370)], (340, 60000), (90, 8000)
RECIPES = {
    "ridge": ("capped_cpm", "moderated_t", 800, "ridge"),
    "Cohen's d, SVC": ("log_cpm", "cohens_d", 30, "svc"),
    "TMM, ridge": ("tmm", "moderated_t", 800, "ridge"),
    "median of ratios, ridge": ("median_of_ratios", "moderated_t", 800, "ridge"),
    "LightGBM": ("capped_cpm", "f_test", 30, "lightgbm"),
}


class SameFolds:
    """Our folds for scikit-learn, stratified on whichever labels it is given."""

    def __init__(self, folds):
        self.folds = folds

    def split(self, X, y, groups=None):
        return oracle.splits(self.folds.deal(y))

    def get_n_splits(self, X=None, y=None, groups=None):
        return self.folds.n_splits * self.folds.n_repeats


def peer_audit(pipeline, X, y, budget=3.0):
    """Seconds for 500 permutations on all cores, scaled from a share; and that share's folds and scores."""
    options = {"scoring": "roc_auc", "n_jobs": -1, "random_state": 0}
    model_selection.permutation_test_score(pipeline, X, y, cv=2, n_permutations=8, **options)  # starts the workers
    one = timed(model_selection.cross_val_score, pipeline, X, y, cv=SameFolds(Folds(5, 1, 0)), scoring="roc_auc")[0]
    folds = FOLDS if one < 0.25 else Folds(5, 1, 0)
    observed = timed(model_selection.cross_val_score, pipeline, X, y, cv=SameFolds(folds), scoring="roc_auc")[0]
    count = 2 * max(2, int(budget / observed))
    seconds, result = timed(
        model_selection.permutation_test_score, pipeline, X, y, cv=SameFolds(folds), n_permutations=count, **options
    )
    return (
        (observed + (seconds - observed) / count * PERMUTATIONS) * FOLDS.n_repeats / folds.n_repeats,
        folds,
        result[1],
    )


def our_audit(model, X, y):
    permutation_test(model, X, y, n_repeats=1, n_permutations=1)  # loads the compiled loops
    return timed(permutation_test, model, X, y, n_permutations=PERMUTATIONS)[0]


def case(n, p, name):
    (table, counts), (normalisation, selection, k, classifier) = simulated(n, p), RECIPES[name]
    X, y = counts[:n], (table["eular response"] == "Good").to_numpy(int)[:n]
    model = OmicsClassifier(normalisation=normalisation, selection={"name": selection, "k": k}, classifier=classifier)
    values = np.ascontiguousarray(X, float)
    peer = oracle.omics_pipeline(normalisation, selection, k, classifier, oracle.QUICK)
    return model, X, y, peer, oracle.normalised(normalisation, values)


def audits():
    header("Shape", "Recipe", "scikit-learn, s", "cohortlock, s", "Ratio", "Largest gap in a null score")
    cases = [(SMALL[1], name) for name in RECIPES] + [(shape, "ridge") for shape in (SMALL[0], UNTUNED, LARGE)]
    for (n, p), name in cases:
        model, X, y, peer, values = case(n, p, name)
        turns = [(*peer_audit(peer, values, y), our_audit(model, X, y)) for _ in range(3 if name == "ridge" else 1)]
        theirs, ours = np.median([(turn[0], turn[-1]) for turn in turns], axis=0)
        _, folds, null, _ = turns[0]
        shuffler, (recipe, data, _, _) = np.random.RandomState(0), _problem(model, X, y)
        labels = np.array([y[shuffler.permutation(n)] for _ in null])  # scikit-learn's own permutations
        same = Procedure([recipe], Stacker(data), folds, Contrast(C)).scores(
            labels, np.array([folds.deal(each) for each in labels])
        )
        row(
            f"{n} x {p:,}",
            name,
            f"{theirs:,.0f}",
            f"{ours:.1f}",
            f"{theirs / ours:.1f}",
            f"{np.abs(same - null).max():.0e}",
        )


def estimator():
    header(
        "Shape",
        "`cross_val_predict`: scikit-learn, s",
        "cohortlock, s",
        "Ratio",
        "Largest gap in a probability",
        "`fit`: scikit-learn, s",
        "cohortlock, s",
    )
    for n, p in [*SMALL, UNTUNED, LARGE]:
        model, X, y, peer, _ = case(n, p, "ridge")
        cross_val_predict(model, X, y, n_repeats=1)  # loads the compiled loops
        model_selection.cross_val_score(
            peer, oracle.capped_cpm(X.to_numpy()[:, :99]), y, cv=2, n_jobs=-1
        )  # starts workers

        def plain(peer=peer, X=X, y=y):
            values, options = (
                oracle.capped_cpm(np.ascontiguousarray(X, float)),
                {"method": "predict_proba", "n_jobs": -1},
            )
            dealt = FOLDS.deal(y)
            model_selection.cross_val_score(peer, values, y, cv=oracle.splits(dealt), scoring="roc_auc", n_jobs=-1)
            trains = balanced_training(y, dealt[0])
            balanced = [(np.flatnonzero(rows), np.flatnonzero(dealt[0] == k)) for k, rows in enumerate(trains)]
            return model_selection.cross_val_predict(peer, values, y, cv=balanced, **options)[:, 1]

        def fit(peer=peer, X=X, y=y):
            peer.fit(oracle.capped_cpm(np.ascontiguousarray(X, float)), y)

        (theirs, right), (ours, found) = timed(plain), timed(cross_val_predict, model, X, y)
        fits = [min(timed(*call)[0] for _ in range(3)) for call in ((fit,), (model.fit, X, y))]
        row(
            f"{n} x {p:,}",
            theirs,
            ours,
            f"{theirs / ours:.1f}",
            f"{np.abs(found['combined'] - right).max():.0e}",
            *fits,
        )
