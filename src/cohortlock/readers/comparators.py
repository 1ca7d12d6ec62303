"""A study's comparators: their genes from a GMT file, their scores, and a cohort's values for those."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cohortlock.caveats import Caveat
from cohortlock.core.comparators import Score
from cohortlock.core.data import Floats, Measurements
from cohortlock.core.normalisation.logs import as_logs
from cohortlock.core.registry import read_gmt
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.cohort import Unlabelled
from cohortlock.readers.respelling import columns_called
from cohortlock.readers.samples import read_covariate
from cohortlock.readers.study import Covariate, DeclaredComparator, Study


def with_gene_sets_read(study: Study, folder: Path) -> Study:
    """Each set's name gives way to its genes, so that runs log the signature itself."""

    def read(name: str, declared: DeclaredComparator) -> DeclaredComparator:
        if declared.gmt is None:
            return declared
        sets = read_gmt(str(folder / Path(declared.gmt).expanduser()))
        if unknown := [each for each in (*declared.up, *declared.down) if each not in sets]:
            raise CohortlockError(
                f"`comparators.{name}`: {declared.gmt} has no set {listed(unknown)}, only {listed(sets)}."
            )
        up, down = (tuple(gene for each in side for gene in sets[each]) for side in (declared.up, declared.down))
        return DeclaredComparator(up, down)

    return replace(study, comparators={name: read(name, declared) for name, declared in study.comparators.items()})


def declared_scores(study: Study, cohort: Unlabelled) -> tuple[list[Score], list[Caveat]]:
    """From the development cohort, with remarks on what it lacks."""
    scores = []
    remarks: list[Caveat] = []
    for name, declared in study.comparators.items():
        if declared.column:
            read_covariate(cohort.rows, Covariate(declared.column, type="number"), study)
            scores.append(Score(name, [declared.column], np.ones(1), is_signature=False))
        else:
            score, absent = _signature(name, declared, cohort.data)
            scores.append(score)
            text = f"The comparator {name!r} is without {listed(absent)}, which development lacks. That may weaken it."
            remarks += [Caveat("warning", text)] * bool(absent)
        values = score_values(scores[-1], cohort, study)
        if np.isnan(values).all():
            raise CohortlockError(f"The comparator {name!r} has no value for any development subject.")
        remarks += gaps_in(scores[-1], values, "development")
    return scores, remarks


def _signature(name: str, declared: DeclaredComparator, data: Measurements) -> tuple[Score, list[str]]:
    """The mean of the genes that go up, less that of those that go down. Also returns the absent ones."""
    weights: dict[str, float] = {}
    absent = []
    for genes, sign in ((declared.up, 1), (declared.down, -1)):
        found = {gene: _feature_called(gene, data) for gene in genes}
        present = [feature for feature in dict.fromkeys(found.values()) if feature]
        absent += [gene for gene, feature in found.items() if not feature]
        if 2 * len(present) < len(found):
            raise CohortlockError(
                f"`comparators.{name}` needs half of each side's genes, and development lacks {listed(absent)}. "
                f"Its features are named like {listed(data.features[len(data.features) // 2 :], 3)}."
            )
        weights |= {feature: weights.get(feature, 0) + sign / len(present) for feature in present}
    return Score(name, list(weights), np.array(list(weights.values())), is_signature=True), absent


def _feature_called(gene: str, data: Measurements) -> str | None:
    """As written, or else the one that differs only in letter case."""
    alike = [data.features[j] for j in data.positions_by_symbol.get(gene.upper(), [])]
    return gene if gene in alike else alike[0] if len(alike) == 1 else None


def score_values(score: Score, cohort: Unlabelled, study: Study) -> Floats:
    """n x inputs, NaN where the cohort has none. `study` is the one that read it. No recipe enters."""
    if not score.is_signature:
        if not columns_called(cohort.rows, score.inputs[0]):
            return np.full((len(cohort.ids), 1), np.nan)
        return read_covariate(cohort.rows, Covariate(score.inputs[0], type="number"), study)[:, None]
    positions = pd.Index(cohort.data.features).get_indexer(score.inputs)
    return np.where(positions < 0, np.nan, as_logs(cohort.data.values, study.omics.scale)[:, positions])


def gaps_in(score: Score, values: Floats, role: str) -> Iterator[Caveat]:
    gaps = np.isnan(values)
    if gaps.any():
        text = (
            f"The comparator {score.name!r} lacks {gaps.mean():.0%} of its values in the {role} cohort, for "
            f"{gaps.any(axis=1).sum()} subjects. The training median stands in, which weakens it."
        )
        yield Caveat("warning" if gaps.mean() > 0.1 else "note", text)
