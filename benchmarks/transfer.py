"""The tasks between independent cohorts: train on the listed samples of one, and score all of another."""

from functools import cache

import numpy as np
import pandas as pd
from common import shared_data
from sklearn.metrics import brier_score_loss, roc_auc_score

from cohortlock.core.data import Measurements
from cohortlock.core.fitted import fit
from cohortlock.core.views import VIEWS

FOLDER = shared_data() / "transfer"
TASKS = pd.read_csv(FOLDER / "tasks.csv")
COUNTS = ("uganda_hiv", "riaz_counts")
COVARIATES = {  # those that all of a study's cohorts record, and that were known at baseline
    "breast_pcr_panel": ["age", "er", "her2", "grade", "t_stage"],
    "breast_relapse": ["age", "er", "grade", "size_over_2cm"],
    "ibd_stool_two_layers": ["age", "calprotectin", "antibiotic"],
    "pertussis_vaccine": ["age", "sex", "infancy_vaccine", "baseline_log2_igg_pt"],
    "tb_progression": ["age", "sex"],
}


@cache
def cohort(study, name):
    """Samples x the features without a missing value, and the sample table."""
    path = FOLDER / study / f"{name}_omics.tsv.gz"
    values = pd.read_csv(path, sep="\t", index_col=0, keep_default_na=False, na_values=["", "NA"]).T.astype(float)
    table = pd.read_csv(FOLDER / study / f"{name}_samples.csv", dtype={"sample": str}).set_index("sample")
    if name in COUNTS:
        values = np.log2(values.div(values.sum(axis=1), axis=0) * 1e6 + 1)
    return values.loc[table.index].dropna(axis=1).rename(columns=str), table


@cache
def pair(study, train, test):
    """Each cohort's measurements, on the features that both have, and its sample table."""
    both = [cohort(study, train), cohort(study, test)]
    features = sorted(set(both[0][0]) & set(both[1][0]))

    def measurements(values, table):
        covariates = {
            name: cells.to_numpy(float) if cells.dtype.kind in "if" else cells.fillna("").to_numpy(object)
            for name, cells in table[COVARIATES.get(study, [])].items()
        }
        return Measurements(np.ascontiguousarray(values[features]), features, "continuous", covariates), table

    return [measurements(*each) for each in both]


def scores(recipe_for, tasks=TASKS):
    """A row for each task and view. `recipe_for` takes the task, and its training data and labels."""
    rows = []
    for task in tasks.itertuples():
        (data, table), (new, truth) = pair(task.study, task.train, task.test)
        chosen = table.index.get_indexer(task.samples.split())
        data, y = data.take(chosen), table["outcome"].to_numpy()[chosen]
        predicted = fit(recipe_for(task, data, y), data, y).predict(new)
        for view in VIEWS:
            metrics = [metric(truth["outcome"], predicted[view]) for metric in (roc_auc_score, brier_score_loss)]
            rows.append([view.letter, task.study, task.train, task.test, *metrics])
    return pd.DataFrame(rows, columns=["method", "study", "train", "test", "auroc", "brier"])


def by_study(rows):
    """Averaged over draws, then over each study's pairs."""
    pairs = rows.groupby(["method", "study", "train", "test"])[["auroc", "brier"]].mean()
    return pairs.groupby(["method", "study"]).mean()
