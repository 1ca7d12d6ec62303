"""Results site by site."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortlock.caveats import Caveat
from cohortlock.core.data import Floats, Ints
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.metrics.pooled import cohort_weights, pooled
from cohortlock.core.metrics.score_intervals import Estimate
from cohortlock.core.recipe import Recipe
from cohortlock.core.sites import numbered_sites, outcomes_by_site
from cohortlock.core.stacks import Stacker
from cohortlock.core.verdict import compare
from cohortlock.core.views import VIEWS, A, C, View

FEWEST_SITES = 3  # to leave one out
FEWEST_COMPARED = 5  # subjects who have the rarer outcome of their site


@dataclass(frozen=True, eq=False)
class BySite:
    table: pd.DataFrame
    gain: Estimate | None  # C minus A, pooled over the sites that have two subjects of each outcome


def by_site(names: pd.Series, labels: Ints, by_view: dict[View, Floats]) -> BySite:
    rows = []
    gains = []
    compared = []
    for name in names.unique():
        own = (names == name).to_numpy()
        row = {"site": name, "subjects": int(own.sum()), "positive": int(labels[own].sum())}
        if np.bincount(labels[own], minlength=2).min() >= 2:
            row |= {f"AUROC {view.letter}": float(auroc(labels[own], by_view[view][own])) for view in VIEWS}
            gains.append(compare(labels[own], by_view[C][own], by_view[A][own]).gain)
            compared.append(labels[own])
            row |= dict(zip(["C minus A", "low", "high"], gains[-1], strict=True))
        rows.append(row)
    return BySite(pd.DataFrame(rows), pooled(gains, cohort_weights(compared)) if gains else None)


def leave_one_site_out(recipe: Recipe, stacker: Stacker, names: pd.Series, labels: Ints) -> BySite | None:
    """Each site is scored by a model of the others, if enough have both outcomes."""
    sites = numbered_sites(names)
    if not sites or (np.minimum(*outcomes_by_site(labels, sites)) >= 2).sum() < FEWEST_SITES:
        return None
    [predicted] = stacker.cross_predict([recipe], labels, np.array([sites]))
    return by_site(names, labels, {view: probability[0] for view, probability in predicted.items()})


def development_caveats(names: pd.Series, labels: Ints) -> list[Caveat]:
    sites = numbered_sites(names)
    if not sites:
        return []
    text = (
        f"Development has {max(sites) + 1} sites. The mean AUROC within folds and both tests compare only subjects of "
        "one site. Other internal figures pool the sites, so a difference between sites can flatter those."
    )
    caveats = [Caveat("note", text)]
    if np.minimum(*outcomes_by_site(labels, sites)).sum() < FEWEST_COMPARED:
        text = "The outcome hardly varies within sites, so these data cannot tell its signal from theirs."
        caveats.append(Caveat("warning", text))
    return caveats


def external_caveats(sites: BySite, overall: Estimate) -> list[Caveat]:
    """On a gain that may come from the differences between the external sites."""
    gain = sites.gain
    start = f"The external cohort has {len(sites.table)} sites."
    if gain is None:
        return [Caveat("warning", f"{start} None has two subjects of each outcome, so any gain may be the sites'.")]
    within = f"{start} Within them, C minus A is {gain.value:.3f} (95%: {gain.low:.3f} to {gain.high:.3f})."
    if overall.low > 0 >= gain.low:
        return [Caveat("warning", f"{within} So the overall gain may come from differences between the sites.")]
    return [Caveat("note", within)]
