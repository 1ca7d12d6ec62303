"""The explanation of a development: attributions, coefficients, rankings and sensitivity analyses."""

from dataclasses import dataclass

import pandas as pd

from cohortlock.audits.audit import Audit
from cohortlock.core.development import Development
from cohortlock.core.model import fit_model
from cohortlock.core.registry import recipe_label
from cohortlock.core.stacks import Stacker
from cohortlock.explain.attribution import attribute
from cohortlock.explain.change import LEADING, Change, change_over_time
from cohortlock.explain.coefficients import fold_coefficients
from cohortlock.explain.feature_tables import examples_table, importance_table, overlap_table, points_table
from cohortlock.explain.ranking import rank_features
from cohortlock.explain.sensitivity import batch_centring, vary_k
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.inputs import Inputs

DEPENDENCE_PLOTS = 6


@dataclass(frozen=True)
class ExplainedModel:
    model: str  # its recipe's label
    method: str


@dataclass(frozen=True, eq=False)
class TableOf:
    model: str
    table: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Explanation:
    models: tuple[ExplainedModel, ...]
    features: pd.DataFrame
    attributions: pd.DataFrame
    examples: pd.DataFrame  # of the first model, like `dependence`
    dependence: pd.DataFrame
    overlap: pd.DataFrame
    ranking: pd.DataFrame
    coefficients: TableOf | None
    top_k: TableOf | None
    panels: pd.DataFrame | None
    batch_centring: pd.DataFrame | None
    themes: pd.DataFrame | None
    change: Change | None

    def chosen_first(self, label: str) -> list[ExplainedModel]:
        return sorted(self.models, key=lambda explained: explained.model != label)

    def tables(self) -> dict[str, pd.DataFrame]:
        """By their names under tables/."""
        tables = {name: table for name, table in vars(self).items() if isinstance(table, pd.DataFrame)}
        titled = {"coefficients": self.coefficients, "top_k": self.top_k, "change_over_time": self.change}
        return tables | {name: own.table for name, own in titled.items() if own}


def explain(
    development: Development, audit: Audit, inputs: Inputs, cohort: Cohort, themes: dict[str, list[str]]
) -> Explanation:
    """A booster leads, as its SHAP values are exact."""
    protocol = development.protocol
    labels = development.labels
    stacker = Stacker(cohort.data)
    candidates = development.candidates if protocol.explain_all else (development.chosen,)
    recipes = sorted((candidate.recipe for candidate in candidates), key=lambda recipe: not recipe.classifier.boosted)
    attributions = {}
    coefficients = None
    for recipe in recipes:
        model = fit_model(recipe, cohort.data, labels, stacker.levels)
        name = recipe_label(recipe)
        attributions[name] = attribute(model, cohort.data, labels, protocol.importance_repeats, protocol.seed)
        if coefficients is None and model.views.feature_slopes() is not None:
            with stacker.showing("Coefficients", protocol.fits):
                coefficients = TableOf(name, fold_coefficients(recipe, stacker, labels, development.dealt))
    features = pd.concat([importance_table(own).assign(model=name) for name, own in attributions.items()])
    points = [points_table(own, cohort).assign(model=name) for name, own in attributions.items()]

    ranking = rank_features(development.chosen.recipe, stacker, labels)
    top_ten = ranking["feature"].head(10)
    centring = None
    if protocol.batch_centring and cohort.omics.batches is not None:
        centring = batch_centring(development, cohort.data, cohort.omics.batches, top_ten)
    change = None
    if protocol.change_over_time and inputs.study.samples.time and inputs.study.samples.subject:
        change = change_over_time(inputs.source, cohort, inputs.development_visits(), ranking)
    return Explanation(
        models=tuple(ExplainedModel(name, own.method) for name, own in attributions.items()),
        features=features.merge(audit.stability, "left", "feature"),
        attributions=pd.concat(points, ignore_index=True),
        examples=examples_table(next(iter(attributions.values())), cohort),
        dependence=points[0].head(DEPENDENCE_PLOTS * len(labels)),
        overlap=overlap_table(attributions),
        ranking=ranking,
        coefficients=coefficients,
        top_k=_top_k(development, stacker),
        panels=_panels(top_ten, cohort.omics.panels) if cohort.omics.panels else None,
        batch_centring=centring,
        themes=_themes(themes, ranking, change) if themes else None,
        change=change,
    )


def _top_k(development: Development, stacker: Stacker) -> TableOf | None:
    """Of the booster if there is one, as in the proteomics paper."""
    boosters = [candidate.recipe for candidate in development.candidates if candidate.recipe.classifier.boosted]
    recipe = boosters[0] if boosters else development.chosen.recipe
    sizes = development.protocol.top_k
    if not (sizes and recipe.selection.top_k):
        return None
    return TableOf(recipe_label(recipe), vary_k(recipe, sizes, stacker, development.labels, development.folds))


def _panels(top_ten: pd.Series, panel_of: dict[str, str]) -> pd.DataFrame:
    counts = top_ten.map(panel_of).value_counts().sort_index()
    return pd.DataFrame({"panel": counts.index, "of the top ten": counts.to_numpy()})


def _themes(themes: dict[str, list[str]], ranking: pd.DataFrame, change: Change | None) -> pd.DataFrame:
    """How many of the leading features belong to each theme."""
    lists = {f"baseline top {LEADING}": ranking}
    if change:
        lists[f"change top {LEADING}"] = change.table
    table = pd.DataFrame({"theme": list(themes)})
    for name, features in lists.items():
        leading = {feature.upper() for feature in features["feature"].head(LEADING)}
        table[name] = [len(leading & {gene.upper() for gene in genes}) for genes in themes.values()]
    return table
