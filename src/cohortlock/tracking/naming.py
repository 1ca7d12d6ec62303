"""A run's params, one for each setting, and its name, which starts with what sets it apart."""

from collections.abc import Iterator

from cohortlock.core.folds import Folds
from cohortlock.core.recipe import Recipe
from cohortlock.core.registry import STEPS, recipe_label, recipe_spec
from cohortlock.schema import as_plain, digest
from cohortlock.tracking.documents import RunConfig

Params = dict[str, str]
LONGEST = 60  # of a value; a longer one ends in a digest
USUAL = {"protocol": "default", "views": "weighted", "threshold": "0.5"} | {
    name: str(value) for name, value in as_plain(Folds()).items()
}
OF_THE_STUDY = ("outcome", "clinical", "site", "scale", "data")
IN_LATER_STAGES = {  # the settings that only these depend on
    "audit": ("protocol.permutations", "protocol.stop_early"),
    "lock": ("threshold", "comparators"),
    "final": ("threshold", "comparators"),
}


def run_params(config: RunConfig) -> Params:
    study = config.study
    protocol = as_plain(config.protocol)
    plain = {key: protocol.pop(key) for key in ("n_splits", "n_repeats", "seed", "margin", "threshold", "views")}
    settings = {
        "k": vars(config.recipe.selection).get("k", "all"),
        "protocol": protocol.pop("name"),
        **plain,
        **{f"protocol.{key}": value for key, value in protocol.items()},
        "outcome": "{}: {} against {}".format(*study.outcome.names),
        "clinical": [covariate.name for covariate in study.clinical],
        "site": study.samples.site,
        "comparators": [f"{name} {digest(as_plain(own))[:4]}" for name, own in study.comparators.items()],
        "scale": study.omics.scale,
        "data": config.data.digest[:8],
    }
    return _recipe_params(config.recipe) | {key: _shown(value) for key, value in settings.items()}


def _recipe_params(recipe: Recipe) -> Params:
    params = {}
    for step, settings in recipe_spec(recipe).items():
        for key, value in settings.items() if step != "views" else ():
            shown = digest(value)[:6] if key == "sets" else _shown(value)
            params[step if key == "name" else f"{step}.{key}"] = shown
    return params


def _shown(value: object) -> str:
    text = ", ".join(map(str, value)) or "none" if isinstance(value, list) else str(value)
    return text if len(text) <= LONGEST else f"{text[: LONGEST - 8]}\u2026 {digest(value)[:6]}"


def run_name(config: RunConfig, stage: str, title: str, primary: Recipe, first: Params) -> str:
    """`title` leads, as in `lock 2`. `first` holds the params of the study's first run of this stage, or of any."""
    params = run_params(config)
    own = list(_recipe_differences(config.recipe, primary)) or ["primary"]
    usual = first | USUAL
    keys = ["seed", "n_splits", "n_repeats", "protocol", *IN_LATER_STAGES.get(stage, ())]
    keys += ["views"] * (params["protocol"] != "proteomics_paper")
    unusual = [key for key in keys if params[key] != usual.get(key, params[key])]
    if params["protocol"] == "quick" and params["n_repeats"] == "2":
        unusual.remove("n_repeats")
    unusual = [key for key in OF_THE_STUDY if params[key] != usual.get(key, params[key])] + unusual
    context = [
        params[key] if key == "protocol" else f"{key.removeprefix('protocol.')}={params[key]}" for key in unusual
    ]
    apart = ", ".join([*own, *context])
    return f"{title + ': ' if title else ''}{apart} \u00b7 {recipe_label(config.recipe)}"


def _recipe_differences(recipe: Recipe, primary: Recipe) -> Iterator[str]:
    """A step of another kind goes by its label; one of the same kind by the settings that differ."""
    ours = _recipe_params(recipe)
    theirs = _recipe_params(primary)
    for group in (*STEPS, "filter", "scaling"):
        step = getattr(recipe, group)
        if type(step) is not type(getattr(primary, group)):
            details = step.label_details()
            yield f"{step.name}({', '.join(details)})" if details else step.name
            continue
        changed = [key for key in ours if key.startswith(f"{group}.") and ours[key] != theirs[key]]
        yield from (
            f"{key.partition('.')[2] if key in ('selection.k', 'classifier.C') else key}={ours[key]}" for key in changed
        )
