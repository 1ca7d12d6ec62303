"""Clinical covariates as a design: imputed, encoded and scaled on training rows."""

import numpy as np

from cohortlock.model.batch import State

Levels = dict[str, list[str] | None]  # each covariate's categories; None for a number


def levels_of(clinical: dict[str, np.ndarray]) -> Levels:
    """In order of first appearance, so that spelling changes nothing. One absent from training gets no weight."""
    return {
        name: [level for level in dict.fromkeys(values) if level] if values.dtype == object else None
        for name, values in clinical.items()
    }


def encode_clinical(clinical: dict[str, np.ndarray], levels: Levels, n: int) -> np.ndarray:
    """n x q: numbers, and one indicator per category; NaN where missing."""
    columns = [np.empty((n, 0))]
    for name, known in levels.items():
        values = clinical[name][:, None]
        columns.append(values if known is None else np.where(values == "", np.nan, values == np.array(known, object)))
    return np.hstack(columns).astype(float)


def column_owners(levels: Levels) -> np.ndarray:
    """The covariate that each encoded column belongs to."""
    return np.repeat(np.arange(len(levels)), [1 if known is None else len(known) for known in levels.values()])


def _observed_median(values: np.ndarray) -> np.ndarray:
    """Over each fit's rows; 0 where none has a value."""
    ordered, seen = np.sort(values, axis=1), (~np.isnan(values)).sum(1, keepdims=True)
    middle = np.take_along_axis(ordered, (seen - 1) // 2, 1) + np.take_along_axis(ordered, seen // 2, 1)
    return np.nan_to_num(middle[:, 0] / 2)


def fit_clinical(values: np.ndarray, levels: Levels) -> State:
    """Learn from F x m x q encoded rows. Each covariate gets an equal share of a total variance of one."""
    owner, fill = column_owners(levels), _observed_median(values)
    for i, known in enumerate(levels.values()):
        if known:  # the most frequent category; tied ones share the indicator
            counts = np.nansum(values[:, :, owner == i], axis=1)
            modes = counts == counts.max(1, keepdims=True)
            fill[:, owner == i] = modes / modes.sum(1, keepdims=True)
    values = np.where(np.isnan(values), fill[:, None], values)
    centre, varies = values.mean(1), values.max(1) > values.min(1)
    variance = (values.var(1) * varies) @ (owner[:, None] == owner)
    factor = varies / np.sqrt(np.where(varies, variance, 1) * max(len(levels), 1))
    return {"fill": fill, "centre": centre, "limit": np.full_like(centre, np.inf), "factor": factor}
