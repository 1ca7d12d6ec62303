"""Numba, and swapping a plain function for the loop that equals it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import DTypeLike, NDArray

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Sums may be reordered, but NaN keeps its meaning."""
    fastmath = {"reassoc", "contract"}
    jit = cast("Callable[..., Function]", numba.njit)
    try:
        return jit(function, cache=True, nogil=True, error_model="numpy", fastmath=fastmath)
    except RuntimeError:  # no folder is writable, so each process compiles anew
        return jit(function, nogil=True, error_model="numpy", fastmath=fastmath)


def dense(values: NDArray[Any], dtype: DTypeLike = float) -> NDArray[Any]:
    """The one memory layout that the loops are compiled for."""
    return np.require(values, dtype, ["C", "W", "E"])


def fast_path(kernel: Callable[..., Any]) -> Callable[[Function], Function]:
    """The decorated function is the definition, which analysis.py runs and tests reach as `.plain`."""

    def swap(plain: Function) -> Function:
        vars(kernel)["plain"] = plain
        return cast(Function, kernel)

    return swap
