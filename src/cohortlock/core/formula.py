"""A linear model written out: for each input its constants and weights, by which anyone can score a sample."""

import numpy as np
import pandas as pd

from cohortlock.core.clinical import column_owners
from cohortlock.core.data import Floats
from cohortlock.core.fitted import Fitted
from cohortlock.core.views import VIEWS

COLUMNS = ["kind", "input", "category", "if missing", "centre", "limit", *(f"weight {view.letter}" for view in VIEWS)]


def formula_table(fitted: Fitted) -> pd.DataFrame | None:
    """None unless each view is one linear model. `formula_text` says how to use it."""
    views = fitted.model.views
    forms = views.linear_forms()
    if forms is None:
        return None
    [omics] = views.omics_inputs()
    clinical = views.covariates.scaler

    def weights(slopes: list[Floats], factor: Floats) -> Floats:
        return np.asarray(np.transpose(slopes) * factor[0][:, None] + 0.0)  # no negative zero

    rows: list[list[object]] = [["constant", "", "", None, None, None, *(forms[view].constant for view in VIEWS)]]
    names = list(fitted.levels)
    categories = [category for known in fitted.levels.values() for category in ([""] if known is None else known)]
    by_covariate = weights([forms[view].clinical for view in VIEWS], clinical.factor)
    for j, owner in enumerate(column_owners(fitted.levels)):
        constants = [clinical.fill[0, j], clinical.centre[0, j], None]
        rows.append(["covariate", names[owner], categories[j], *constants, *by_covariate[j]])
    scaler = omics.scaler
    by_feature = weights([omics.on_features(forms[view].omics) for view in VIEWS], scaler.factor)
    for j in np.flatnonzero(scaler.factor[0] > 0).tolist():
        limit = scaler.limit[0, j] if scaler.limit[0, j] < 1e50 else None
        constants = [None if fitted.scale == "counts" else scaler.fill[0, j], scaler.centre[0, j], limit]
        rows.append(["feature", fitted.features[omics.columns[0, j]], "", *constants, *by_feature[j]])
    rows += [["reference", gene, "", *[None] * 6] for gene in fitted.references]
    if scaler.level_limit[0] < 1e50:
        rows.append(["level", "", "", None, None, scaler.level_limit[0], *[None] * 3])
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[3:], float))


def formula_text(fitted: Fitted, table: pd.DataFrame, normalisation: str) -> list[str]:
    """The steps from a sample to its probability."""
    leak = fitted.model.views.omics_inputs()[0].scaler.leak
    steps = [
        f"For a feature, x is its normalised value: {normalisation}. For a covariate, x is its number; or 1 if it has "
        "the row's category, and otherwise 0.",
        'If x is missing, take the row\'s "if missing". Then u = x - centre.',
    ]
    clipped = "u"
    if (table["kind"] == "level").any():
        steps.append(
            "Let m be the mean of the features' u, and e the part of m beyond plus or minus the level's limit."
        )
        clipped = "u - e"
    if table["limit"].notna().any():
        steps.append(
            f"For a feature, let v be {clipped}, held within plus or minus its limit. "
            f"Replace u with v + {leak:g} (u - v)."
        )
    return [
        *steps,
        "A model's log odds L are its constant plus the sum of weight times u. The probability is 1 / (1 + exp(-L)).",
    ]
