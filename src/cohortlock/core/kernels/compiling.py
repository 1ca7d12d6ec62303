"""Numba, and swapping a plain function for the loop that equals it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike, NDArray

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Sums may be reordered, but NaN keeps its meaning."""
    return _compile(function, {"reassoc", "contract"})


def compiled_exactly(function: Function) -> Function:
    """Every operation is rounded as it is written."""
    return _compile(function, set())


def inlined(function: Function) -> Function:
    """For a few lines that compiled loops call. They become part of their caller."""
    return cast("Callable[..., Function]", numba.njit)(function, inline="always")


def _compile(function: Function, fastmath: set[str]) -> Function:
    jit = cast("Callable[..., Function]", numba.njit)
    try:
        return jit(function, cache=True, nogil=True, error_model="numpy", fastmath=fastmath)
    except RuntimeError:  # no folder is writable, so each process compiles anew
        return jit(function, nogil=True, error_model="numpy", fastmath=fastmath)


def dense(values: NDArray[Any], dtype: DTypeLike = float) -> NDArray[Any]:
    """The one memory layout that the loops are compiled for."""
    laid_out = np.ascontiguousarray(values, dtype)
    return laid_out if laid_out.flags.writeable else laid_out.copy()


class Strided(NamedTuple):
    """A matrix that is stored by rows or by columns. Its [i, j] is `cells[i * row_step + j * column_step]`."""

    cells: NDArray[Any]
    row_step: int
    column_step: int


def strided(values: NDArray[Any], dtype: DTypeLike = float) -> Strided:
    """Without a copy, whichever way it is stored."""
    values = np.asarray(values, dtype)
    if not values.flags.writeable or min(values.strides) < 0:
        values = values.copy("K")
    row_step, column_step = (stride // values.itemsize for stride in values.strides)
    if values.flags.forc:
        return Strided(values.ravel("K"), row_step, column_step)
    reach = (len(values) - 1) * row_step + (values.shape[1] - 1) * column_step + 1
    return Strided(as_strided(values, [reach], [values.itemsize]), row_step, column_step)


def fast_path(kernel: Callable[..., Any]) -> Callable[[Function], Function]:
    """The decorated function is the definition, which analysis.py runs and tests reach as `.plain`."""

    def swap(plain: Function) -> Function:
        vars(kernel)["plain"] = plain
        return cast(Function, kernel)

    return swap
