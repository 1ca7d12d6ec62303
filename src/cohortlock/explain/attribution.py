"""In-sample attributions of the combined model's log odds to its inputs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortlock.core.clinical import column_owners
from cohortlock.core.data import Floats, Ints, Measurements
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.model import Model
from cohortlock.core.recipe import Term

SHUFFLED = 50
PADDING = ""  # the name of a column that stands for no input


@dataclass(frozen=True, eq=False)
class Attributions:
    method: str
    shares: pd.DataFrame  # samples x inputs, the most important first; with `base` they sum to `logit`
    values: pd.DataFrame  # the inputs: normalised measurements, scores, numbers or categories
    base: float
    logit: Floats
    importance: pd.Series  # the fall in in-sample AUROC when an input is shuffled, for the leading inputs


def attribute(model: Model, data: Measurements, labels: Ints, repeats: int, seed: int) -> Attributions:
    normalised = model.normalise(data)
    terms, constant = model.views.terms(normalised)
    names, values = _inputs(model, terms, normalised)
    parts = [term.learner.attribute(term.design, seed) for term in terms]
    by_column = np.hstack([term.weight * part.values for term, part in zip(terms, parts, strict=True)])
    shares = pd.DataFrame(by_column.T, np.concatenate(names)).groupby(level=0).sum().drop(PADDING, errors="ignore").T
    size = shares.abs().mean().round(10)
    shares = shares[(-size).sort_values(kind="stable").index]
    base = constant + sum(term.weight * part.base for term, part in zip(terms, parts, strict=True))
    logit = constant + np.sum([term.weight * term.learner.logit(term.design[None])[0] for term in terms], axis=0)

    orders = np.argsort(np.random.default_rng(seed).random((repeats, len(labels))), axis=1)
    unshuffled = auroc(labels, logit.round(8))
    importance = {}
    for name in shares.columns[:SHUFFLED]:
        shuffled = np.tile(logit, (repeats, 1))
        for term, own_names in zip(terms, names, strict=True):
            columns = np.array([own == name for own in own_names], bool)
            if columns.any():
                shuffled += term.weight * term.learner.change_when_shuffled(term.design, columns, orders)
        importance[name] = float(unshuffled - auroc(labels, shuffled.round(8)).mean())
    method = " and ".join(dict.fromkeys(part.method for part in parts))
    return Attributions(method, shares, values[shares.columns], base, logit, pd.Series(importance, dtype=float))


def _inputs(model: Model, terms: list[Term], normalised: Measurements) -> tuple[list[list[str]], pd.DataFrame]:
    """The input behind each column of each term's design, and every input's values."""
    levels = model.views.covariates.levels
    covariates = [f"{name} (clinical)" if name in normalised.features else name for name in levels]
    values = dict(zip(covariates, normalised.covariates.values(), strict=True))
    names = []
    for term in terms:
        own = [covariates[owner] for owner in column_owners(levels)] if term.with_covariates else []
        if term.omics:
            features, measured = term.omics.named_values(normalised)
            in_use = np.asarray(term.design[:, len(own) :].any(axis=0))
            own += [name if used else PADDING for name, used in zip(features, in_use, strict=True)]
            values |= dict(zip(features, measured.T, strict=True))
        names.append(own)
    return names, pd.DataFrame(values)
