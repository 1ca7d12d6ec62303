"""Columns of the sample table that go with both the outcome and the main variation in omics."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortlock.core.data import Floats, Ints
from cohortlock.readers.names import plain
from cohortlock.readers.study import MISSING

COMPONENTS = 5
WITH_OUTCOME = 0.05
WITH_OMICS = 0.01 / COMPONENTS  # Bonferroni's correction for looking at each component
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")


def confounded_columns(columns: dict[str, pd.Series], labels: Ints, values: Floats) -> list[str]:
    """`columns` hold text, and `values` is samples x features on a log-like scale, centred."""
    with_outcome = [
        (name, design)
        for name, cells in columns.items()
        for design in _designs(cells)
        if association(design, labels[:, None].astype(float))[0] < WITH_OUTCOME
    ]
    if not with_outcome:
        return []
    components = principal_components(values)
    names = [name for name, design in with_outcome if association(design, components).min() < WITH_OMICS]
    return list(dict.fromkeys(names))


def _designs(cells: pd.Series) -> Iterator[Floats]:
    """A column as groups, if its values repeat; and as ranks, if it holds numbers or dates."""
    texts = pd.Series(["" if plain(cell) in MISSING else plain(cell) for cell in cells], dtype=object)
    groups, distinct = pd.factorize(texts)
    if 2 <= len(distinct) <= len(texts) / 2:
        yield np.eye(len(distinct))[groups]
    recorded = texts[texts != ""]
    numbers = pd.to_numeric(recorded.str.replace(",", "."), errors="coerce")
    dated = all(ISO_DATE.fullmatch(text) for text in recorded)
    if recorded.nunique() > 2 and (dated or numbers.notna().all()):
        ranks = (recorded if dated else numbers).rank().reindex(texts.index)
        yield np.column_stack([np.ones(len(texts)), ranks.fillna(ranks.mean())])


def association(design: Floats, responses: Floats) -> Floats:
    """For each column of `responses`, the p-value of the F test of its regression on a design with an intercept."""
    from scipy.special import fdtrc

    subjects, terms = design.shape
    centred = responses - responses.mean(axis=0)
    fitted = design @ np.linalg.lstsq(design, centred)[0]
    explained = (fitted**2).sum(axis=0) / (terms - 1)
    residual = ((centred - fitted) ** 2).sum(axis=0) / (subjects - terms)
    return np.asarray(fdtrc(terms - 1, subjects - terms, explained / np.maximum(residual, 1e-12)))


def pearson_p(groups: NDArray[Any], labels: Ints) -> float:
    """The p-value of Pearson's test that the outcome is unrelated to the groups."""
    from scipy.special import chdtrc

    codes, distinct = pd.factorize(groups)
    if len(distinct) < 2 or labels.sum() in (0, len(labels)):
        return 1.0
    expected = np.bincount(codes) * labels.mean()
    statistic = ((np.bincount(codes, labels) - expected) ** 2 / (expected * (1 - labels.mean()))).sum()
    return float(chdtrc(len(distinct) - 1, statistic))


def principal_components(centred: Floats) -> Floats:
    """Samples x components: the leading ones of the standardised features."""
    from scipy.linalg import eigh

    sd = centred.std(axis=0)
    standardised = centred / np.where(sd > 0, sd, 1)
    subjects = len(centred)
    leading = [max(subjects - COMPONENTS, 0), subjects - 1]
    variances, directions = eigh(standardised @ standardised.T, subset_by_index=leading)
    return np.where(variances > 1e-9, directions, 0)
