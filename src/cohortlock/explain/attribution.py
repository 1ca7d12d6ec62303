"""In-sample attributions of the combined model's log odds to its inputs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortlock.metrics.discrimination import auroc
from cohortlock.model.batch import Data, State
from cohortlock.model.classifiers.base import Classifier
from cohortlock.model.classifiers.boosting import Boosting
from cohortlock.model.classifiers.one_by_one import varying
from cohortlock.model.clinical import column_owners
from cohortlock.model.fitted import Fitted
from cohortlock.model.recipe import COMPARATOR, view_designs
from cohortlock.model.scaling import scaled_values

BACKGROUND, KERNEL_SAMPLES, SHUFFLED = 10, 200, 50


@dataclass(frozen=True, eq=False)
class Term:
    """One classifier's share of C's log odds."""

    classifier: Classifier
    state: State
    design: np.ndarray  # n x k
    names: np.ndarray  # the input behind each column; "" for padding
    weight: float

    def logit(self, design: np.ndarray) -> np.ndarray:
        return self.weight * self.classifier.logit(self.state, design[None])[0]

    def attribute(self, seed: int) -> tuple[str, np.ndarray, float]:
        """The method, n x k attributions, and the base value that they are added to."""
        values = np.zeros_like(self.design)
        if "coefficients" in self.state:
            mean = self.design.mean(0, keepdims=True)
            return "exact linear", self.weight * self.state["coefficients"] * (self.design - mean), self.logit(mean)[0]
        if not (live := np.ptp(self.design, axis=0) > 0).any():
            return "constant", values, self.logit(self.design)[0]
        if isinstance(self.classifier, Boosting):
            [x] = varying(self.design[None], self.state["varies"])
            found = self.weight * self.classifier.contributions(self.state["learned"][0], x)
            values[:, self.state["varies"][0]] = found[:, :-1]
            return "TreeSHAP", values, found[0, -1]
        values[:, live], base = self._kernel_shap(live, seed)
        return "KernelSHAP", values, base

    def _kernel_shap(self, live: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
        import shap

        def logit(x: np.ndarray) -> np.ndarray:
            design = np.tile(self.design[0], (len(x), 1))
            design[:, live] = x
            return self.logit(design)

        x, before = self.design[:, live], np.random.get_state()
        explainer = shap.KernelExplainer(logit, shap.kmeans(x, min(BACKGROUND, len(np.unique(x, axis=0)))))
        np.random.seed(seed % 2**32)  # shap draws from the global generator
        sparse = "num_features(30)" if x.shape[1] > KERNEL_SAMPLES / 3 else 0  # too few samples to solve for all
        values = explainer.shap_values(x, nsamples=KERNEL_SAMPLES, l1_reg=sparse, silent=True)
        np.random.set_state(before)
        return values, float(explainer.expected_value)


@dataclass(frozen=True, eq=False)
class Explanation:
    method: str
    attributions: pd.DataFrame  # samples x inputs, the most important first; with `base` they sum to `logit`
    values: pd.DataFrame  # the inputs: normalised measurements, scores, numbers or categories
    base: float
    logit: np.ndarray
    importance: pd.Series  # the fall in in-sample AUROC when an input is shuffled, for the leading inputs


def _terms(fitted: Fitted, data: Data) -> tuple[list[Term], pd.DataFrame]:
    matrix, encoded, rows = fitted.inputs(data)
    clinical, parts = scaled_values(fitted.state["covariates"], encoded[rows]), fitted.state["parts"]
    shown = [f"{name} (clinical)" if name in fitted.features else name for name in fitted.levels]
    covariates, inputs = (
        np.array(shown, object)[column_owners(fitted.levels)],
        dict(zip(shown, data.clinical.values(), strict=True)),
    )
    terms = [Term(COMPARATOR, fitted.state["A"], clinical[0], covariates, 1.0)] if "A" in fitted.state else []
    for (selection, classifier), part in zip(fitted.recipe.parts, parts, strict=True):
        designs, columns = view_designs(part, clinical, matrix, rows), part["design"]["columns"]
        if scores := selection.score_names():
            names, values = np.array(scores[: designs["B"].shape[2]], object), designs["B"][0]
        else:
            names, values = np.array(fitted.features, object)[fitted.pool[columns[0]]], matrix.gather(rows, columns)[0]
        names = np.where(designs["B"][0].any(0), names, "")
        inputs |= dict(zip(names, values.T, strict=True))
        view, names = ("C", np.concatenate([covariates, names])) if "C" in part else ("B", names)
        terms.append(Term(classifier, part[view], designs[view][0], names, 1 / len(parts)))
    return terms, pd.DataFrame(inputs)


def explain_model(fitted: Fitted, data: Data, labels: np.ndarray, repeats: int, seed: int) -> Explanation:
    terms, values = _terms(fitted, data)
    offset = -fitted.state["prior"][0] if fitted.recipe.views == "added" else 0.0
    methods, shares, bases = zip(*(term.attribute(seed) for term in terms), strict=True)
    by_column = pd.DataFrame(np.hstack(shares).T, np.concatenate([term.names for term in terms]))
    attributions = by_column.groupby(level=0).sum().drop("", errors="ignore").T
    attributions = attributions[(-attributions.abs().mean().round(10)).sort_values(kind="stable").index]
    logit = np.sum([term.logit(term.design) for term in terms], axis=0) + offset
    orders = np.argsort(np.random.default_rng(seed).random((repeats, len(labels))), axis=1)
    importance = {
        name: float(
            auroc(labels, logit.round(8)) - auroc(labels, (logit + _change(terms, name, orders)).round(8)).mean()
        )
        for name in attributions.columns[:SHUFFLED]
    }
    method = " and ".join(dict.fromkeys(methods))
    return Explanation(
        method,
        attributions,
        values[attributions.columns],
        float(sum(bases) + offset),
        logit,
        pd.Series(importance, dtype=float),
    )


def _change(terms: list[Term], name: str, orders: np.ndarray) -> np.ndarray:
    """repeats x n changes in log odds when one input's values are shuffled among the subjects."""
    change = np.zeros(orders.shape)
    for term in terms:
        design, columns = term.design, term.names == name
        if "coefficients" in term.state:
            own = term.weight * design[:, columns] @ term.state["coefficients"][0, columns]
            change += own[orders] - own
        elif columns.any():
            for some in np.array_split(
                np.arange(len(orders)), min(len(orders), 1 + len(orders) * design.size // 10**6)
            ):
                shuffled = np.tile(design, (len(some), 1))
                shuffled[:, columns] = design[:, columns][orders[some].ravel()]
                change[some] += term.logit(shuffled).reshape(len(some), -1) - term.logit(design)
    return change
