"""The products of each fit's rows with each other."""

import numpy as np

from cohortlock.core.data import Floats
from cohortlock.core.kernels.compiling import compiled, dense

FEW_ROWS = 100  # with more, BLAS is faster


def row_products(design: Floats) -> Floats:
    """`design @ design.mT`."""
    fits, rows, _ = design.shape
    if rows > FEW_ROWS:
        return np.asarray(design @ design.mT)
    products = np.empty((fits, rows, rows))
    row_products_into(dense(design), products)
    return products


@compiled
def row_products_into(design: Floats, products: Floats) -> None:
    """Three rows against three at a time, so that each value that is read serves thrice."""
    fits, rows, columns = design.shape
    last = rows - 1
    for fit in range(fits):
        x = design[fit]
        for a in range(0, rows, 3):
            b, c = min(a + 1, last), min(a + 2, last)
            for d in range(0, a + 1, 3):
                e, f = min(d + 1, last), min(d + 2, last)
                ad = ae = af = bd = be = bf = cd = ce = cf = 0.0
                for j in range(columns):
                    ad, ae, af = ad + x[a, j] * x[d, j], ae + x[a, j] * x[e, j], af + x[a, j] * x[f, j]
                    bd, be, bf = bd + x[b, j] * x[d, j], be + x[b, j] * x[e, j], bf + x[b, j] * x[f, j]
                    cd, ce, cf = cd + x[c, j] * x[d, j], ce + x[c, j] * x[e, j], cf + x[c, j] * x[f, j]
                for one, sums in ((a, (ad, ae, af)), (b, (bd, be, bf)), (c, (cd, ce, cf))):
                    products[fit, one, d] = products[fit, d, one] = sums[0]
                    products[fit, one, e] = products[fit, e, one] = sums[1]
                    products[fit, one, f] = products[fit, f, one] = sums[2]
