"""Change between a development subject's first and last visits. Descriptive: never a model input."""

from dataclasses import dataclass
from math import ceil

import pandas as pd

from cohortlock.core.normalisation.logs import as_logs
from cohortlock.explain.ranking import RANKED, cohens_d
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.samples import read_covariate, subjects_of
from cohortlock.readers.source import Source
from cohortlock.readers.study import Covariate

MIN_OBSERVED = 0.8
LEADING = 20


@dataclass(frozen=True, eq=False)
class Change:
    table: pd.DataFrame  # features ranked by Cohen's d of last minus first visit
    positive: int  # subjects with repeat visits
    negative: int
    shared_with_baseline: list[str]  # among the leading features of both


def change_over_time(source: Source, cohort: Cohort, visits: pd.DataFrame, ranking: pd.DataFrame) -> Change:
    study = source.study
    label_of = pd.Series(cohort.labels, subjects_of(cohort.rows, study))
    time = read_covariate(visits, Covariate(str(study.samples.time), type="number"), study)
    timeline = pd.DataFrame({"subject": subjects_of(visits, study), "time": time}).dropna()
    timeline = timeline[timeline["subject"].isin(label_of.index)].sort_index().sort_values("time", kind="stable")
    block = source.measurements(timeline.index, source.table.index)
    values = as_logs(block.values, study.omics.scale, prior=0.25)
    measured = pd.DataFrame(values, block.samples, block.features)
    timeline = timeline.loc[block.samples].reset_index(names="id")
    first = timeline.drop_duplicates("subject", keep="first")
    last = timeline.drop_duplicates("subject", keep="last")
    pairs = first.merge(last, on="subject", suffixes=("_first", "_last")).query("time_last > time_first")
    differences = measured.loc[pairs["id_last"]].to_numpy() - measured.loc[pairs["id_first"]].to_numpy()
    change = pd.DataFrame(differences, columns=block.features).dropna(axis=1, thresh=ceil(MIN_OBSERVED * len(pairs)))
    labels = label_of[pairs["subject"]].to_numpy()
    table = pd.DataFrame(
        {
            "Cohen's d": cohens_d(change, labels),
            "mean change, positive": change[labels == 1].mean(),
            "mean change, negative": change[labels == 0].mean(),
        }
    )
    table = table.dropna().sort_values("Cohen's d", key=lambda d: -d.abs().round(10), kind="stable").head(RANKED)
    shared = sorted(set(table.index[:LEADING]) & set(ranking["feature"].head(LEADING)))
    return Change(table.rename_axis("feature").reset_index(), int(labels.sum()), int((1 - labels).sum()), shared)
