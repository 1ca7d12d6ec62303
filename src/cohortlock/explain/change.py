"""Change between a development subject's first and last visits. Descriptive: never a model input."""

import numpy as np
import pandas as pd

from cohortlock.data.cohort import Cohort, Source
from cohortlock.data.samples import read_covariate, subjects_of
from cohortlock.data.study import Covariate
from cohortlock.explain.ranking import RANKED, cohens_d
from cohortlock.model.batch import Data
from cohortlock.model.normalisation.log_cpm import LogCpm

MIN_OBSERVED = 0.8


def change_over_time(source: Source, cohort: Cohort, visits: pd.DataFrame) -> tuple[pd.DataFrame, tuple[int, int]]:
    """Features ranked by Cohen's d of last minus first visit, and the positive and negative subjects behind it."""
    study = source.study
    label = pd.Series(cohort.labels, subjects_of(cohort.rows, study))
    time = read_covariate(visits, Covariate(str(study.samples.time), type="number"), study)
    timeline = pd.DataFrame({"subject": subjects_of(visits, study), "time": time}).dropna()
    timeline = timeline[timeline["subject"].isin(label.index)].sort_index().sort_values("time", kind="stable")
    block = source.measurements(timeline.index, source.sample_table().index, required=False)
    values = block.values
    if study.omics.scale == "counts":
        values = LogCpm().apply({}, Data(values, block.features, "counts"), np.arange(len(block.features)))
    measured, timeline = pd.DataFrame(values, block.samples, block.features), timeline.loc[block.samples]
    first, last = (timeline.drop_duplicates("subject", keep=end).reset_index(names="id") for end in ("first", "last"))
    pairs = first.merge(last, on="subject").query("time_y > time_x")
    change = pd.DataFrame(measured.loc[pairs["id_y"]].to_numpy() - measured.loc[pairs["id_x"]].to_numpy())
    labels = label[pairs["subject"]].to_numpy()
    change = change.set_axis(block.features, axis=1).dropna(axis=1, thresh=int(np.ceil(MIN_OBSERVED * len(pairs))))
    table = pd.DataFrame({"Cohen's d": cohens_d(change, labels)})
    table = table.assign(positive=change[labels == 1].mean(), negative=change[labels == 0].mean()).dropna()
    table = table.sort_values("Cohen's d", key=lambda d: -d.abs().round(10), kind="stable").head(RANKED)
    table = table.rename(columns={"positive": "mean change, positive", "negative": "mean change, negative"})
    return table.rename_axis("feature").reset_index(), (int(labels.sum()), int((1 - labels).sum()))


def count_themes(themes: dict[str, list[str]], lists: dict[str, list[str]]) -> pd.DataFrame:
    """How many features of each list belong to each theme."""
    counts = {
        name: [len({gene.upper() for gene in genes} & {f.upper() for f in features}) for genes in themes.values()]
        for name, features in lists.items()
    }
    return pd.DataFrame({"theme": list(themes)} | counts)
