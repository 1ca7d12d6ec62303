"""The few loops that run tens of thousands of times are compiled by Numba."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np


def compiled(function: Callable[..., Any]) -> Any:
    """Sums may be reordered, but NaN keeps its meaning. A script run on its own leaves no cache beside it."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    try:
        return numba.njit(function, cache=__name__ != "__main__", **options)
    except RuntimeError:  # no folder is writable, so each process compiles anew
        return numba.njit(function, **options)


def dense(values: np.ndarray, dtype: type = float) -> np.ndarray:
    """The one memory layout that the loops are compiled for."""
    return np.require(values, dtype, ["C", "W", "E"])
