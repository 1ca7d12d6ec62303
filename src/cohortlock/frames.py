"""Data frames from Python callers and from MLflow, as the data that models see."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from cohortlock.data.study import MISSING
from cohortlock.data.table import plain
from cohortlock.errors import CohortlockError, listed
from cohortlock.model.batch import Data


def data_from_frame(
    frame: pd.DataFrame, scale: str, clinical: Collection[str], features: list[str] | None = None
) -> Data:
    """Split a frame into covariates and omics.

    For new samples, `clinical` is a model's levels and `features` its features; other columns are ignored.
    """
    names, wanted = _names(frame), set(clinical)
    covariates, position = covariates_from_frame(frame, clinical), dict(zip(names, range(len(names)), strict=True))
    if len(position) < len(names):
        raise CohortlockError(f"The columns {listed(frame.columns[frame.columns.duplicated()])} are repeated.")
    features = (
        sorted(n for n in names if n not in wanted) if features is None else [f for f in features if f in position]
    )
    omics = frame if features == names else frame.iloc[:, np.array([position[name] for name in features], int)]
    try:
        values = np.ascontiguousarray(omics.to_numpy(float, na_value=np.nan))
    except (TypeError, ValueError):
        text = omics.select_dtypes(exclude=["number", "bool"]).columns
        raise CohortlockError(f"The columns {listed(text)} are not numeric. List covariates in `clinical`.") from None
    if not features:
        raise CohortlockError("There are no omics columns, or none that the model knows.")
    if np.isinf(values).any():
        raise CohortlockError("The omics columns hold an infinite value.")
    if scale == "counts" and not ((values >= 0).all() and values.any(1).all()):
        raise CohortlockError(
            "Negative values in data, NaN or a sample with no reads: these are not counts. For other measurements, "
            "use scale='continuous'."
        )
    return Data(values, features, scale, covariates)


def covariates_from_frame(frame: pd.DataFrame, clinical: Collection[str]) -> dict[str, np.ndarray]:
    """Numbers or categories: as in `clinical` if that is a model's levels, else by what each column holds."""
    names = _names(frame) if clinical else []
    position = {name: names.index(name) for name in clinical if name in names}
    if absent := [name for name in clinical if name not in position]:
        raise CohortlockError(f"The clinical columns {listed(absent)} are absent.")
    known = clinical if isinstance(clinical, Mapping) else {}
    return {
        name: _covariate(frame.iloc[:, position[name]], known[name] is None if known else None, known.get(name) or ())
        for name in clinical
    }


def _names(frame: pd.DataFrame) -> list[str]:
    return frame.columns.astype(str).tolist()


def _covariate(column: pd.Series, numeric: bool | None, levels: Collection[str]) -> np.ndarray:
    """A text that the model knows as one of its `levels` is never taken for a missing value."""
    texts = np.array([plain(str(cell)) for cell in column.tolist()], object)
    texts[column.isna().to_numpy() | np.isin(texts, [text for text in MISSING if text not in levels])] = ""
    numbers = pd.to_numeric(column.astype(object).where(texts != ""), errors="coerce").to_numpy(float)
    if numeric is None:
        declared = isinstance(column.dtype, pd.CategoricalDtype)
        numeric = not declared and 2 * np.isfinite(numbers).sum() >= (texts != "").sum()
    if numeric and (wrong := ~np.isfinite(numbers) & (texts != "")).any():
        raise CohortlockError(f"The numeric covariate {column.name!r} holds {listed(column[wrong], 3)}.")
    return numbers if numeric else texts
