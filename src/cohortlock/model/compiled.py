"""The few loops that run tens of thousands of times are compiled by Numba."""

import numba
import numpy as np

# Sums may be reordered, but NaN keeps its meaning. A script run on its own leaves no cache beside it.
compiled = numba.njit(cache=__name__ != "__main__", nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


def dense(values: np.ndarray, dtype: type = float) -> np.ndarray:
    """The one memory layout that the loops are compiled for."""
    return np.require(values, dtype, ["C", "W", "E"])
