"""Data frames from Python callers and from MLflow, as the measurements that models see."""

import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortlock.core.clinical import Levels
from cohortlock.core.data import Covariates, Floats, Measurements, Scale
from cohortlock.core.fitted import Fitted
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.names import plain
from cohortlock.readers.scales import FEW_FEATURES, contradiction, zeros_as_missing
from cohortlock.readers.study import MISSING


def training_data(frame: pd.DataFrame, scale: Scale, clinical: Collection[str], *, insist: bool) -> Measurements:
    """Every column but the `clinical` ones is omics. A covariate is a number or a category by what it holds."""
    positions = _positions(frame, clinical)
    covariates = {name: _inferred(frame.iloc[:, positions[name]]) for name in clinical}
    features = sorted(positions.keys() - set(clinical))
    values = _omics(frame, [positions[name] for name in features], scale)
    if not insist and (guess := contradiction(values, scale)):
        raise CohortlockError(
            f"The values do not suit scale={scale!r}: {guess.why}. Pass scale={guess.scale!r}, or insist=True."
        )
    return Measurements(values, features, scale, covariates)


def new_data(frame: pd.DataFrame, fitted: Fitted) -> Measurements:
    """Columns that the model does not know are ignored."""
    covariates = new_covariates(frame, fitted.levels)
    positions = _positions(frame, ())
    features = [name for name in fitted.features if name in positions]
    values = _omics(frame, [positions[name] for name in features], fitted.scale)
    return Measurements(values, features, fitted.scale, covariates)


def new_covariates(frame: pd.DataFrame, levels: Levels) -> Covariates:
    positions = _positions(frame, levels)
    covariates: Covariates = {}
    for name, known in levels.items():
        column = frame.iloc[:, positions[name]]
        covariates[name] = _numbers(column) if known is None else _texts(column, known)
    return covariates


def _positions(frame: pd.DataFrame, clinical: Collection[str]) -> dict[str, int]:
    positions = dict(zip(frame.columns.astype(str).tolist(), range(frame.shape[1]), strict=True))
    if absent := [name for name in clinical if name not in positions]:
        raise CohortlockError(f"The clinical columns {listed(absent)} are absent.")
    if len(positions) < frame.shape[1]:
        raise CohortlockError(f"The columns {listed(frame.columns[frame.columns.duplicated()])} are repeated.")
    return positions


def _omics(frame: pd.DataFrame, positions: list[int], scale: Scale) -> Floats:
    if not positions:
        raise CohortlockError("There are no omics columns, or none that the model knows.")
    omics = frame if positions == list(range(frame.shape[1])) else frame.iloc[:, np.array(positions)]
    try:
        values = np.ascontiguousarray(omics.to_numpy(float, na_value=np.nan))
    except (TypeError, ValueError):
        text = omics.select_dtypes(exclude=["number", "bool"]).columns
        raise CohortlockError(f"The columns {listed(text)} are not numeric. List covariates in `clinical`.") from None
    if np.isinf(values).any():
        raise CohortlockError("The omics columns hold an infinite value.")
    empty = ~values.any(axis=1)
    if scale == "counts" and values.shape[1] <= FEW_FEATURES and empty.any():  # which a few features may well be
        warnings.warn(f"{empty.sum()} samples have no reads, and count as having equal shares.", stacklevel=2)
        values = values + np.reshape(empty, (-1, 1))
    if scale == "counts" and not ((values >= 0).all() and values.any(axis=1).all()):
        raise CohortlockError(
            "Negative values in data, NaN or a sample with no reads: these are not counts. For other measurements, "
            "use scale='continuous'."
        )
    if scale in ("tpm", "intensity") and ((values < 0).any() or not (values > 0).any(axis=1).all()):
        raise CohortlockError(
            f"Negative values in data, or a sample with no values: that does not suit scale={scale!r}. If they are "
            "logged, use scale='continuous'."
        )
    return zeros_as_missing(values, scale)


def _inferred(column: pd.Series) -> NDArray[Any]:
    texts = _texts(column)
    mostly_numeric = 2 * np.isfinite(_parsed(column)).sum() >= (texts != "").sum()
    return _numbers(column) if mostly_numeric and not isinstance(column.dtype, pd.CategoricalDtype) else texts


def _texts(column: pd.Series, known: Collection[str] = ()) -> NDArray[np.object_]:
    """A text that the model has as a category is never taken for a missing value."""
    texts = np.array([plain(str(cell)) for cell in column.tolist()], object)
    spelled_missing = np.isin(texts, [text for text in MISSING if text not in known])
    texts[column.isna().to_numpy() | spelled_missing] = ""
    return texts


def _parsed(column: pd.Series) -> Floats:
    return np.asarray(pd.to_numeric(column.astype(object), errors="coerce"), float)


def _numbers(column: pd.Series) -> Floats:
    numbers = _parsed(column)
    wrong = ~np.isfinite(numbers) & (_texts(column) != "")
    if wrong.any():
        raise CohortlockError(f"The numeric covariate {column.name!r} holds {listed(column[wrong], 3)}.")
    return numbers
