"""Steps by name, and recipes to and from the plain data of configs. A config can name nothing that is not here."""

import dataclasses
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import pandas as pd

from cohortlock.core.added import Added, Weighted
from cohortlock.core.classifiers.average import Average, Member
from cohortlock.core.classifiers.base import Classifier
from cohortlock.core.classifiers.diagonal_lda import DiagonalLda
from cohortlock.core.classifiers.elastic_net import ElasticNet
from cohortlock.core.classifiers.lightgbm import LightGbm
from cohortlock.core.classifiers.random_forest import RandomForest
from cohortlock.core.classifiers.ridge import Ridge
from cohortlock.core.classifiers.svc import Svc
from cohortlock.core.classifiers.xgboost import XgBoost
from cohortlock.core.data import Measurements, Scale
from cohortlock.core.joint import Joint
from cohortlock.core.normalisation.base import Normalisation
from cohortlock.core.normalisation.capped_cpm import CappedCpm
from cohortlock.core.normalisation.log_cpm import LogCpm
from cohortlock.core.normalisation.log_intensity import LogIntensity
from cohortlock.core.normalisation.log_tpm import LogTpm
from cohortlock.core.normalisation.median_of_ratios import MedianOfRatios
from cohortlock.core.normalisation.none import AsMeasured
from cohortlock.core.normalisation.ranks import Ranks
from cohortlock.core.normalisation.reference_genes import ReferenceGenes
from cohortlock.core.normalisation.standardised import Standardised
from cohortlock.core.normalisation.tmm import Tmm
from cohortlock.core.recipe import Recipe, ViewModels
from cohortlock.core.scaling import Scaling
from cohortlock.core.screen import Filter
from cohortlock.core.selection.all_features import AllFeatures
from cohortlock.core.selection.base import Selection
from cohortlock.core.selection.cohens_d import CohensD
from cohortlock.core.selection.fixed import Fixed
from cohortlock.core.selection.gene_sets import SHIPPED, GeneSets
from cohortlock.core.selection.t_statistic import FTest, ModeratedT
from cohortlock.core.selection.variance import Pca, TopVariance
from cohortlock.core.step import Step
from cohortlock.errors import CohortlockError, listed
from cohortlock.formats import Document, without_later_settings
from cohortlock.schema import digest, validated

NORMALISATIONS: list[type[Normalisation]] = [CappedCpm, Standardised, LogCpm, Tmm, MedianOfRatios, Ranks, AsMeasured]
NORMALISATIONS += [LogTpm, LogIntensity, ReferenceGenes]
SELECTIONS: list[type[Selection]] = [ModeratedT, CohensD, FTest, TopVariance, AllFeatures, Pca, GeneSets, Fixed]
CLASSIFIERS: list[type[Classifier]] = [Ridge, ElasticNet, DiagonalLda, Svc, RandomForest, LightGbm, XgBoost, Average]
STEPS: dict[str, list[type[Step]]] = {
    "normalisation": [*NORMALISATIONS],
    "selection": [*SELECTIONS],
    "classifier": [*CLASSIFIERS],
}
VIEW_MODELS: dict[str, type[ViewModels]] = {Weighted.name: Weighted, Added.name: Added, Joint.name: Joint}
LINEAGE = "blood_lineage"
DEFAULT_MEMBERS = [
    {"classifier": "ridge"},
    {"classifier": "svc"},
    {"classifier": "diagonal_lda", "selection": "f_test"},
]
LOGS = {"tpm": LogTpm.name, "intensity": LogIntensity.name}
BY_SCALE = {  # names that stand for the normalisation that suits the scale
    "auto": {"counts": CappedCpm.name, "continuous": Standardised.name, **LOGS},
    "plain": {"counts": LogCpm.name, "continuous": AsMeasured.name, **LOGS},
}
Spec = Mapping[str, Any]  # as in a YAML config or a logged JSON document


def read_gmt(file: str) -> dict[str, list[str]]:
    """Gene sets by name, from a GMT file or the shipped `blood_lineage`."""
    path = resources.files("cohortlock.core.selection") / f"{file}.gmt" if file == LINEAGE else Path(file)
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise CohortlockError(f"The gene-set file {file} cannot be read as UTF-8 text: {error}") from None
    rows = [[cell.strip(' "') for cell in line.split("\t")] for line in lines if line.strip()]
    sets = {row[0]: sorted(set(filter(None, row[2:]))) for row in rows}
    if not rows or len(sets) < len(rows) or not all(sets.values()):
        raise CohortlockError(f"{file} is not a GMT file: each line needs its own name, a note and genes, with tabs.")
    return sets


def build_step(group: str, spec: str | Spec | Step) -> Any:
    """A step from its name, or from a mapping of `name` and settings."""
    if isinstance(spec, Step):
        return spec
    settings: Document = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
    name = settings.pop("name", None)
    kinds = {kind.name: kind for kind in STEPS[group]}
    if name not in kinds:
        raise CohortlockError(f"There is no {group} {name!r}. Choose from {listed(kinds, 20)}.")
    if name == GeneSets.name and "sets" not in settings:
        file = str(settings.pop("file", LINEAGE))
        settings["sets"] = list(read_gmt(file).items())
        settings["source"] = SHIPPED if file == LINEAGE else Path(file).name
    if name == Average.name:
        settings["members"] = [_member(member) for member in settings.get("members", DEFAULT_MEMBERS)]
    return validated(kinds[name], settings, f"The {group} {name} has a wrong setting")


def _member(spec: Spec) -> Member:
    if not isinstance(spec, Mapping) or not {"classifier"} <= spec.keys() <= {"classifier", "selection"}:
        raise CohortlockError(f"A member of an average has a `classifier` and may have a `selection`, unlike {spec}.")
    selection = build_step("selection", spec["selection"]) if spec.get("selection") else None
    return Member(build_step("classifier", spec["classifier"]), selection)


def follows_scale(normalisation: object) -> bool:
    return any(normalisation in (name, {"name": name}) for name in BY_SCALE)


def build_recipe(spec: Spec, scale: Scale) -> Recipe:
    """A recipe for data on this scale. A combination that cannot run is refused."""
    normalisation = spec["normalisation"]
    if follows_scale(normalisation):
        normalisation = BY_SCALE[normalisation if isinstance(normalisation, str) else normalisation["name"]][scale]
    recipe = Recipe(
        build_step("normalisation", normalisation),
        build_step("selection", spec["selection"]),
        build_step("classifier", spec["classifier"]),
        validated(Filter, spec.get("filter") or {}, "The filter has a wrong setting"),
        validated(Scaling, spec.get("scaling") or {}, "The scaling has a wrong setting"),
        VIEW_MODELS[spec.get("views", Weighted.name)],
    )
    if scale not in recipe.normalisation.scales:
        fitting = [kind.name for kind in NORMALISATIONS if scale in kind.scales]
        raise CohortlockError(
            f"The normalisation {recipe.normalisation.name} cannot run on {scale} data. Choose from {listed(fitting)}."
        )
    return recipe


def unsuitable(recipe: Recipe, data: Measurements) -> str | None:
    """Why the recipe cannot run on these features. Raises if a library that it needs is absent."""
    for _, classifier in recipe.parts:
        classifier.require_library()
    steps: list[Normalisation | Selection] = [recipe.normalisation, *(selection for selection, _ in recipe.parts)]
    reason = next(filter(None, (step.unsuitable(data) for step in steps)), None)
    return reason or _unusable_in_panel(recipe, data)


def _unusable_in_panel(recipe: Recipe, data: Measurements) -> str | None:
    """A panel is never made smaller in silence."""
    named = [name for selection, _ in recipe.parts if isinstance(selection, Fixed) for name in selection.features]
    if not named:
        return None
    normalised = recipe.normalisation.fit(data).apply(data.values)
    positions = pd.Index(data.features).get_indexer(named)
    detected = recipe.filter.detected(data)[:, positions].sum(axis=0)
    varies = pd.DataFrame(normalised[:, positions]).nunique().to_numpy() > 1
    usable = varies & (detected >= recipe.filter.least(data.scale, len(normalised)))
    failing = listed(name for name, own in zip(named, usable, strict=True) if not own)
    return f"{failing} do not pass `filter`, do not vary, or are reference genes" if failing else None


def recipe_spec(recipe: Recipe) -> Spec:
    """The plain data that `build_recipe` turns back into it."""
    steps = {name: _plain(step) for name, step in vars(recipe).items() if name != "views"}
    return steps | {"views": recipe.views.name}


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        named = {"name": value.name} if hasattr(value, "name") else {}
        return named | {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def recipe_key(recipe: Recipe) -> str:
    """Ledgers hold this, so it outlives the settings that steps gain."""
    return digest(without_later_settings(recipe_spec(recipe)))


def recipe_label(recipe: Recipe) -> str:
    """Each step's name, with any setting that is not its default: `capped_cpm / moderated_t(k=20) / ridge`."""

    def spelled(name: str, step: Step) -> str:
        details = step.label_details()
        return f"{name}({', '.join(details)})" if details else name

    words = [spelled(step.name, step) for step in (recipe.normalisation, recipe.selection, recipe.classifier)]
    if recipe.views is Joint:
        return " / ".join([*words, recipe.views.name])
    others = {"filter": recipe.filter, "scaling": recipe.scaling}
    words += [spelled(name, step) for name, step in others.items() if step.label_details()]
    return " / ".join(words if recipe.views is Weighted else [*words, recipe.views.name])
