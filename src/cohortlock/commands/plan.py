"""`plan`: the external subjects that a validation needs, and whether more development subjects would help."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortlock.commands.curves import publish_curve
from cohortlock.commands.destination import Outputs
from cohortlock.commands.ledgers import ledger_of, sealed
from cohortlock.commands.project import DevelopmentData, locate, read_development, request_for
from cohortlock.commands.request import Options, Request
from cohortlock.commands.terminal import print_caveats, titled
from cohortlock.core.development import Development, cross_validate
from cohortlock.core.evidence import within_outcomes
from cohortlock.core.logistic import log_odds
from cohortlock.core.planning import Assumptions, nested_correlation
from cohortlock.core.registry import recipe_key, recipe_label, unsuitable
from cohortlock.core.sites import for_sites
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import A, C
from cohortlock.errors import CohortlockError
from cohortlock.explain.learning_curve import learning_curve
from cohortlock.seal.look import record_development
from cohortlock.tracking.workspace import Workspace

GAINS = (0.05, 0.1, 0.15, 0.2)
HIGHEST = 0.99  # of an assumed AUROC
RISING = 0.02  # in AUROC, over the last doubling of the training subjects


def main(request: Request) -> None:
    options = request.options
    if options.gain and options.auroc_c:
        raise CohortlockError("Give gain= or auroc_c=, not both.")
    if request.names_study or request.study_overrides or not (options.auroc_a or options.auroc_c):
        _from_development(request)
    elif options.auroc_a and options.prevalence:
        _print_sizes(options, options.auroc_a, options.prevalence, None, [])
    else:
        raise CohortlockError("Without a study, assume all three: auroc_a=0.7 auroc_c=0.8 prevalence=0.3.")


def _from_development(request: Request) -> None:
    options = request.options
    workspace = Workspace.find(options.workdir)
    data = read_development(request, locate(request, workspace))
    development, stacker = _cross_validated(request_for(request, data), data, workspace)
    chosen = development.chosen
    labels = development.labels
    areas = development.headline(chosen)
    study = titled(data.inputs.study.name, data.inputs)
    print(f"{study}: {len(labels)} development subjects, {recipe_label(chosen.recipe)}.")
    print(f"The mean AUROC within folds is {areas[A]:.3f} for A and {areas[C]:.3f} for C. Both are uncertain.")
    print_caveats(data.caveats)
    scores = [within_outcomes(log_odds(chosen.predictions[view]), labels).ravel() for view in (A, C)]
    correlation = float(np.asarray(np.corrcoef(scores))[0, 1]) if np.std(scores, axis=1).min() > 1e-9 else 0.0
    baseline = options.auroc_a or min(max(areas[A], 0.5), HIGHEST)
    seen = [round(min(areas[C], HIGHEST) - baseline, 3)]
    _print_sizes(options, baseline, options.prevalence or float(labels.mean()), correlation, seen)

    curve = learning_curve(chosen.recipe, stacker, labels, development.folds)
    print("\nMean AUROC within folds, by the subjects trained on")
    publish_curve(Outputs(workspace, data.inputs, None), "learning_curve", curve)
    print(_reading_of(curve))


def _cross_validated(request: Request, data: DevelopmentData, workspace: Workspace) -> tuple[Development, Stacker]:
    """No run is logged, but the ledger counts the recipe as tried."""
    cohort = data.cohort
    recipe, *others = request.recipes(cohort.data.scale)
    if reason := "it takes one" if others else unsuitable(recipe, cohort.data):
        raise CohortlockError(f"`plan` cannot run this recipe: {reason}.")
    stacker = Stacker(cohort.data)
    candidate = cross_validate(stacker, cohort.labels, for_sites(request.protocol, data.sites), recipe, "manual")
    with sealed(ledger_of(workspace, data.inputs.location.folder)) as ledger:
        record_development(data.inputs.study, cohort, data.identity.digest, [recipe_key(recipe)], ledger)
    return Development((candidate,), cohort.labels, request.protocol, sites=data.sites), stacker


def _print_sizes(
    options: Options, baseline: float, prevalence: float, correlation: float | None, seen: list[float]
) -> None:
    """`correlation` is that of A's and C's scores in development, and `seen` holds the gain there."""
    asked = options.gain or (options.auroc_c and options.auroc_c - baseline)
    gains = sorted({*GAINS, *(gain for gain in seen if gain > 0)}) if asked is None else [asked]
    rows = []
    for gain in (gain for gain in gains if 0 < gain <= HIGHEST - baseline + 1e-9):
        assumed = Assumptions(baseline, baseline + gain, prevalence, nested_correlation(baseline, baseline + gain))
        if options.correlation is not None:
            assumed = replace(assumed, correlation=options.correlation)
        elif correlation is not None:
            assumed = replace(assumed, correlation=min(max(correlation, 0), assumed.correlation))
        row: dict[str, object] = {"gain": gain, "AUROC of C": assumed.area, "correlation": assumed.correlation}
        sizes = {f"for {options.power:.0%} power": assumed.subjects_for_power(options.power)}
        if width := options.width:
            sizes[f"for C minus A within a width of {width:g}"] = assumed.subjects_for_width(width)
            sizes["for C itself"] = assumed.subjects_for_area_width(width)
        rows.append(row | {name: str(subjects or "over a million") for name, subjects in sizes.items()})
    if not rows and asked is not None:
        raise CohortlockError(f"C's AUROC must be above A's, {baseline:.3f}, and at most {HIGHEST}.")
    print(f"\nExternal subjects needed, if A's AUROC is {baseline:.3f} and {prevalence:.0%} are positive")
    print(
        pd.DataFrame(rows).to_string(index=False, float_format="{:.3f}".format) if rows else "A leaves no gain to show."
    )
    print('Power is the chance of the verdict "improves". Scores are taken to be normal, and gains shrink elsewhere.')


def _reading_of(curve: pd.DataFrame) -> str:
    last = curve.iloc[-1]
    half = curve.iloc[(curve["training subjects"] - last["training subjects"] / 2).abs().argmin()]
    rise = last[C.letter] - half[C.letter]
    change = f"From {half.iloc[0]:.0f} to {last.iloc[0]:.0f} training subjects, C changed by {rise:+.3f}."
    if rise >= RISING:
        return f"{change} More development subjects would probably help."
    if last[C.letter] < last[A.letter] + RISING:
        return f"{change} Omics adds little at this size; a weak signal may need several times as many subjects."
    return f"{change} The curve is flat here, so more development subjects would probably help little."
