"""Does prior knowledge of blood help? Co-expression is learned without labels, and never from the study being scored.

python benchmarks/blood_priors.py
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import transfer
from common import DEFAULT, header, row, source_of
from sklearn.cluster import KMeans

from cohortlock.core.normalisation.standardised import standardised_rows
from cohortlock.core.registry import build_step
from cohortlock.core.selection.t_statistic import ModeratedT

BLOOD = {
    "tb_active_mixed": ["cape_town_hiv", "london", "uganda_hiv", "venezuela_children"],
    "tb_progression": ["ethiopia", "gambia", "south_africa"],
    "pertussis_vaccine": ["cohort2020", "cohort2021"],
}
FACTORS, MODULES = 50, 100


def other_cohorts(study):
    """tb's London cohort may share subjects with tb_active_mixed's, so only its South African one is used."""
    counts = source_of("tb").cohort("external").data
    per_million = pd.DataFrame(counts.values / counts.values.sum(axis=1, keepdims=True) * 1e6, columns=counts.features)
    yield np.log2(per_million.loc[:, per_million.median() >= 1] + 1)
    yield from (transfer.cohort(other, name)[0] for other in BLOOD.keys() - {study} for name in BLOOD[other])


@cache
def loadings(study):
    """Genes x the leading factors of the other cohorts' correlations, for the genes that most of them have."""
    parts = []
    for values in other_cohorts(study):
        z = pd.DataFrame(standardised_rows(values.to_numpy()), columns=values.columns)
        parts.append((z - z.mean()) / (z.std() + z.std().median()) / len(z) ** 0.25)
    times = pd.concat([part.columns.to_series() for part in parts]).value_counts()
    stacked = pd.concat(parts)[sorted(times.index[times >= 0.6 * len(parts)])].fillna(0)
    return pd.DataFrame(np.linalg.svd(stacked, full_matrices=False).Vh[:FACTORS].T, stacked.columns)


@dataclass(frozen=True)
class Smoothed(ModeratedT):
    """Each gene's mean difference gains its projection on the factors."""

    study: str = ""

    def select(self, screen):
        axes = loadings(self.study).reindex(screen.stack.data.features).fillna(0).to_numpy()
        scale = screen.sd + screen.mean_sd[:, None]
        t = screen.contrast / scale
        return super().select(replace(screen, contrast=(t + t @ axes @ axes.T) * scale))


@cache
def modules(study):
    axes = loadings(study)
    size = np.linalg.norm(axes, axis=1)
    strong = axes[size > np.median(size)]
    module = KMeans(MODULES, random_state=0).fit_predict(strong.div(np.linalg.norm(strong, axis=1), axis=0))
    sets = [(f"module {number}", list(genes.index)) for number, genes in strong.groupby(module)]
    return build_step("selection", {"name": "gene_sets", "sets": sets})


if __name__ == "__main__":
    primary = DEFAULT.primary("continuous")
    selections = {
        "None: the primary recipe": lambda _: primary.selection,
        f"Mean differences smoothed along {FACTORS} factors": lambda study: Smoothed(study=study),
        f"Scores of {MODULES} modules": modules,
        "Scores of `blood_lineage`": lambda _: build_step("selection", "gene_sets"),
    }
    tasks = transfer.TASKS[transfer.TASKS["study"].isin(list(BLOOD))]
    header("Prior knowledge", *sorted(BLOOD), "Mean AUROC")
    for name, selection in selections.items():
        rows = transfer.scores(lambda task, *_, of=selection: replace(primary, selection=of(task.study)), tasks)
        areas = transfer.by_study(rows).loc["B", "auroc"]
        row(name, *areas, areas.mean())
