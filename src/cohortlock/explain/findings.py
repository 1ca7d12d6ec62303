"""Everything that `explain` finds, as tables and a few plain facts."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cohortlock.data.cohort import Cohort, Source
from cohortlock.explain.attribution import Explanation, explain_model
from cohortlock.explain.change import change_over_time, count_themes
from cohortlock.explain.coefficients import fold_coefficients
from cohortlock.explain.ranking import rank_features
from cohortlock.explain.sensitivity import centred_within, fold_summary, vary_k
from cohortlock.model.batch import Data
from cohortlock.model.classifiers.boosting import Boosting
from cohortlock.model.fitted import Fitted
from cohortlock.model.logistic import sigmoid
from cohortlock.model.registry import recipe_label
from cohortlock.validation.cross_validation import cross_predict
from cohortlock.validation.development import Development

SHOWN = 15


@dataclass
class Findings:
    facts: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def to_document(self) -> dict[str, Any]:
        plain = {name: table.astype(object).where(table.notna(), None) for name, table in self.tables.items()}
        return {"facts": self.facts, "tables": {name: table.to_dict("list") for name, table in plain.items()}}

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> "Findings":
        return cls(document["facts"], {name: pd.DataFrame(table) for name, table in document["tables"].items()})


def explain_models(development: Development, cohort: Cohort, data: Data, stability: pd.DataFrame) -> Findings:
    """Attributions, coefficients and the table of candidate features. A booster leads, as its SHAP is exact."""
    protocol, labels, found = development.protocol, development.labels, Findings()
    positions = range(len(development.candidates)) if protocol.explain_all else [development.position]
    tables, points, tens, models = [], [], {}, []
    for position in sorted(
        positions, key=lambda i: not isinstance(development.candidates[i].recipe.classifier, Boosting)
    ):
        recipe = development.candidates[position].recipe
        fitted, name = Fitted.fit(recipe, data, labels), recipe_label(recipe)
        explanation = explain_model(fitted, data, labels, protocol.importance_repeats, protocol.seed)
        area = float(development.fold_aurocs[position, 2].mean())
        models.append({"model": name, "method": explanation.method, "fold_auroc": area, "base": explanation.base})
        tables.append(_importance(explanation).assign(model=name))
        points.append(_points(explanation, cohort).assign(model=name))
        tens[name] = set(explanation.attributions.columns[:10])
        found.tables.setdefault("examples", _examples(explanation, cohort))
        state = fitted.state["parts"][0]
        linear = len(recipe.parts) == 1 and "coefficients" in state["B"] and "loadings" not in state["design"]
        if linear and "coefficients" not in found.tables:
            found.tables["coefficients"] = fold_coefficients(recipe, data, labels, development.dealt)
            found.facts["coefficients_of"] = name
    found.tables["features"] = pd.concat(tables).merge(stability, "left", "feature")
    found.tables["attributions"] = pd.concat(points, ignore_index=True)
    found.tables["dependence"] = points[0].head(6 * len(labels))
    pairs = [(a, b, len(tens[a] & tens[b]), ", ".join(sorted(tens[a] & tens[b]))) for a in tens for b in tens if a < b]
    found.tables["overlap"] = pd.DataFrame(pairs, columns=["model", "other model", "shared of ten", "features"])
    found.facts["models"] = models
    return found


def _importance(explanation: Explanation) -> pd.DataFrame:
    def direction(name: str) -> str:
        share, values = explanation.attributions[name], explanation.values[name]
        if share.std() < 1e-12:
            return "none"
        if values.dtype != float:
            recorded = values != ""  # an imputed subject has the attribution of the category that stands in
            return f"{share[recorded].groupby(values[recorded]).mean().idxmax()} raises"
        return "higher raises" if values.cov(share) > 0 else "higher lowers"

    names = explanation.attributions.columns[:1000]
    return pd.DataFrame(
        {
            "feature": names,
            "mean |attribution|": explanation.attributions[names].abs().mean().to_numpy(),
            "direction": [direction(name) for name in names],
            "permutation importance": explanation.importance.reindex(names).to_numpy(),
        }
    )


def _points(explanation: Explanation, cohort: Cohort) -> pd.DataFrame:
    """Each subject's value and attribution for the leading inputs."""
    names, n = explanation.attributions.columns[:SHOWN], len(cohort.ids)
    return pd.DataFrame(
        {
            "feature": np.repeat(names, n),
            "sample": cohort.ids * len(names),
            "label": np.tile(cohort.labels, len(names)),
            "value": explanation.values[names].to_numpy(object).T.ravel(),
            "attribution": explanation.attributions[names].to_numpy().T.ravel(),
        }
    )


def _examples(explanation: Explanation, cohort: Cohort) -> pd.DataFrame:
    """For each outcome, the subject with its median fitted probability: the typical case, not the best one."""
    rows = []
    for label in (1, 0):
        members = np.flatnonzero(cohort.labels == label)
        i = members[np.argsort(explanation.logit[members].round(8), kind="stable")[len(members) // 2]]
        shares = explanation.attributions.iloc[i].sort_values(key=lambda share: -share.abs(), kind="stable")
        shown = list(shares.head(10).items()) + [("all others", shares.iloc[10:].sum())] * (len(shares) > 10)
        rows += [(cohort.ids[i], label, float(sigmoid(explanation.logit[i])), *share) for share in shown]
    return pd.DataFrame(rows, columns=["sample", "label", "probability", "feature", "attribution"])


def add_sensitivity(found: Findings, development: Development, cohort: Cohort, data: Data) -> None:
    protocol, labels, dealt, recipe = (
        development.protocol,
        development.labels,
        development.dealt,
        development.chosen.recipe,
    )
    found.tables["ranking"] = ranking = rank_features(recipe, data, labels)[0]
    ten = ranking["feature"].head(10)
    if cohort.omics.panels:
        panels = ten.map(cohort.omics.panels).value_counts().sort_index()
        found.tables["panels"] = pd.DataFrame({"panel": panels.index, "of the top ten": panels.to_numpy()})
    boosters = (each.recipe for each in development.candidates if isinstance(each.recipe.classifier, Boosting))
    if protocol.top_k and hasattr((varied := next(boosters, recipe)).selection, "k"):
        found.tables["top_k"] = vary_k(varied, protocol.top_k, data, labels, dealt)
        found.facts["top_k_of"] = recipe_label(varied)
    if protocol.batch_centring and cohort.omics.batches is not None:
        centred = centred_within(cohort.omics.batches, recipe)
        shared = int(rank_features(centred, data, labels)[0]["feature"].head(10).isin(ten).sum())
        rows = [("as measured", development.chosen.probability[2], len(ten))]
        rows += [("centred within batch", cross_predict([centred], data, labels, dealt, "C")[0, 0], shared)]
        found.tables["batch_centring"] = pd.DataFrame(
            {"values": name, "top ten kept": kept} | fold_summary(p, labels, dealt) for name, p, kept in rows
        )


def add_change(found: Findings, source: Source, cohort: Cohort, visits: pd.DataFrame) -> None:
    change, (positive, negative) = change_over_time(source, cohort, visits)
    shared = sorted(set(change["feature"].head(20)) & set(found.tables["ranking"]["feature"].head(20)))
    found.tables["change_over_time"] = change
    found.facts["change"] = {"positive": positive, "negative": negative, "shared_with_baseline": shared}


def add_themes(found: Findings, themes: dict[str, list[str]]) -> None:
    lists = {"baseline top 20": "ranking", "change top 20": "change_over_time"}
    present = {name: list(found.tables[key]["feature"].head(20)) for name, key in lists.items() if key in found.tables}
    found.tables["themes"] = count_themes(themes, present)
