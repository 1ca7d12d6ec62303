"""Steps by name, and recipes to and from plain data. A config can name nothing that is not listed here."""

import dataclasses
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from cohortlock.errors import CohortlockError, listed
from cohortlock.model.batch import Step
from cohortlock.model.classifiers.average import Average
from cohortlock.model.classifiers.boosting import Boosting
from cohortlock.model.classifiers.diagonal_lda import DiagonalLda
from cohortlock.model.classifiers.elastic_net import ElasticNet
from cohortlock.model.classifiers.lightgbm import LightGbm
from cohortlock.model.classifiers.random_forest import RandomForest
from cohortlock.model.classifiers.ridge import Ridge
from cohortlock.model.classifiers.svc import Svc
from cohortlock.model.classifiers.xgboost import XgBoost
from cohortlock.model.normalisation.log_cpm import LogCpm
from cohortlock.model.normalisation.median_of_ratios import MedianOfRatios
from cohortlock.model.normalisation.none import AsMeasured
from cohortlock.model.normalisation.ranks import Ranks
from cohortlock.model.normalisation.tmm import Tmm
from cohortlock.model.recipe import Recipe
from cohortlock.model.scaling import Scaling
from cohortlock.model.screen import Filter
from cohortlock.model.selection.all_features import AllFeatures
from cohortlock.model.selection.cohens_d import CohensD
from cohortlock.model.selection.f_test import FTest
from cohortlock.model.selection.gene_sets import GeneSets
from cohortlock.model.selection.moderated_t import ModeratedT
from cohortlock.model.selection.pca import Pca
from cohortlock.model.selection.top_variance import TopVariance
from cohortlock.schema import digest, validated

STEPS: dict[str, list[type[Step]]] = {
    "normalisation": [LogCpm, Tmm, MedianOfRatios, Ranks, AsMeasured],
    "selection": [ModeratedT, CohensD, FTest, TopVariance, AllFeatures, Pca, GeneSets],
    "classifier": [Ridge, ElasticNet, DiagonalLda, Svc, RandomForest, LightGbm, XgBoost, Average],
}
LINEAGE = "blood_lineage"
DEFAULT_MEMBERS = [
    {"classifier": "ridge"},
    {"classifier": "svc"},
    {"classifier": "diagonal_lda", "selection": "f_test"},
]


def read_gmt(file: str) -> dict[str, list[str]]:
    """Gene sets by name, from a GMT file or the shipped `blood_lineage`."""
    path = resources.files("cohortlock.model.selection") / f"{file}.gmt" if file == LINEAGE else Path(file)
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise CohortlockError(f"The gene-set file {file} cannot be read as UTF-8 text: {error}") from None
    rows = [[cell.strip(' "') for cell in line.split("\t")] for line in lines if line.strip()]
    sets = {row[0]: sorted(set(filter(None, row[2:]))) for row in rows}
    if not rows or len(sets) < len(rows) or not all(sets.values()):
        raise CohortlockError(f"{file} is not a GMT file: each line needs its own name, a note and genes, with tabs.")
    return sets


def build_step(group: str, spec: str | Mapping[str, Any]) -> Any:
    """A step from its name, or from a mapping of `name` and settings."""
    settings: dict[str, Any] = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
    kinds, name = {kind.name: kind for kind in STEPS[group]}, settings.pop("name", None)
    if name not in kinds:
        raise CohortlockError(f"There is no {group} {name!r}. Choose from {listed(kinds, 20)}.")
    if kinds[name] is GeneSets and "sets" not in settings:
        file = str(settings.pop("file", LINEAGE))
        source = "the model-written blood lineage markers" if file == LINEAGE else Path(file).name
        settings |= {"sets": list(read_gmt(file).items()), "source": source}
    if kinds[name] is Average:
        settings["members"] = [
            {key: build_step(key, value) if key in STEPS and value else value for key, value in dict(member).items()}
            for member in settings.get("members", DEFAULT_MEMBERS)
        ]
    return validated(kinds[name], settings, f"The {group} {name} has a wrong setting")


def build_recipe(spec: Mapping[str, Any], scale: str) -> Recipe:
    """A recipe for data on this scale. A combination that cannot run is refused."""
    normalisation = spec["normalisation"]
    if normalisation in ("auto", {"name": "auto"}):
        normalisation = LogCpm.name if scale == "counts" else AsMeasured.name
    recipe = Recipe(
        build_step("normalisation", normalisation),
        build_step("selection", spec["selection"]),
        build_step("classifier", spec["classifier"]),
        validated(Filter, spec.get("filter") or {}, "The filter has a wrong setting"),
        validated(Scaling, spec.get("scaling") or {}, "The scaling has a wrong setting"),
        spec.get("views", "added"),
    )
    if scale not in recipe.normalisation.scales:
        fitting = [kind.name for kind in STEPS["normalisation"] if scale in getattr(kind, "scales", ())]
        raise CohortlockError(
            f"The normalisation {recipe.normalisation.name} cannot run on {scale} data. Choose from {listed(fitting)}."
        )
    return recipe


def unsuitable(recipe: Recipe, features: list[str]) -> str | None:
    """Why the recipe cannot run on these features. Raises if a library that it needs is absent."""
    for _, classifier in recipe.parts:
        if isinstance(classifier, Boosting):
            classifier.library()
    return next(filter(None, (selection.unsuitable(features) for selection, _ in recipe.parts)), None)


def recipe_spec(value: Any) -> Any:
    """A recipe or step as plain data that `build_recipe` turns back into it."""
    if dataclasses.is_dataclass(value):
        settings = {field.name: recipe_spec(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return ({"name": value.name} if hasattr(value, "name") else {}) | settings
    return [recipe_spec(item) for item in value] if isinstance(value, tuple) else value


def recipe_key(recipe: Recipe) -> str:
    return digest(recipe_spec(recipe))


def recipe_label(recipe: Recipe) -> str:
    """Each step's name, with any setting that is not its default: `log_cpm / moderated_t(k=20) / ridge`."""

    def spell(step: Step, name: str) -> str:
        settings = {field: getattr(step, field.name) for field in dataclasses.fields(step)}
        changed = [f"{f.name}={v}" for f, v in settings.items() if v != f.default and not isinstance(v, tuple | str)]
        if isinstance(step, Average):
            changed = [member.classifier.name for member in step.members]
        return f"{name}({', '.join(changed)})" if changed else name

    steps = [spell(step, step.name) for step in (recipe.normalisation, recipe.selection, recipe.classifier)]
    extras = [spell(recipe.filter, "filter"), spell(recipe.scaling, "scaling")] if recipe.views == "added" else []
    return " / ".join(steps + [extra for extra in extras if "(" in extra] + ["joint"] * (recipe.views == "joint"))
