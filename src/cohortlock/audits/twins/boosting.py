"""The trees that LightGBM grows while each value has a bin of its own.

With few rows many splits tie, and rounding picks among them. So the sums are made in LightGBM's order and precision.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from math import log2

import numpy as np

from cohortlock.audits.twins.nodes import Grown, Nodes, empty_nodes
from cohortlock.core.classifiers.lightgbm import L2_PENALTY, MIN_LEAF, LightGbm
from cohortlock.core.classifiers.trees import Ensemble
from cohortlock.core.data import Floats, Ints
from cohortlock.core.kernels.compiling import compiled_exactly, dense
from cohortlock.core.logistic import log_odds

MOST_ROWS = 250  # with more, values share bins
TINY = float(np.float32(1e-15))  # added to each side's Hessian
NEAR_ZERO = 1e-35  # the edges of the bin that zero always has
MIN_HESSIAN = 1e-3


@dataclass(frozen=True)
class LightGbmTwin(LightGbm):
    def grow(self, x: Floats, labels: Ints) -> Ensemble:
        rows, columns = x.shape
        if rows > MOST_ROWS:
            return super().grow(x, labels)
        with_zero = np.zeros((columns, rows + 1))  # a last row, which stands for zero's bin
        with_zero[:, :rows] = x.T
        prior = float(log_odds(labels.mean()))
        nodes = empty_nodes(self.trees, min(2 ** (self.depth + 1), 2 * rows))
        drawn = _columns_of_each_tree(columns, self.column_share, self.trees)
        _grow(
            with_zero, with_zero.argsort(), dense(2 * labels - 1), prior, drawn, self.depth, self.learning_rate, nodes
        )
        return Grown(nodes, lambda total: prior + total)


def _congruential(state: int) -> Iterator[int]:
    while True:
        state = (214013 * state + 2531011) % 2**32
        yield state


@lru_cache(maxsize=64)
def _columns_of_each_tree(columns: int, share: float, trees: int) -> Ints:
    """As seed 0 draws them. The fourth number from that is the columns' own seed, and its first draw is not used."""
    [*_, fourth] = islice(_congruential(0), 4)
    states = _congruential((fourth >> 16) % 2**15 % (2**15 - 1))
    count = max(int(columns * share + 0.5), 1)
    draws = []
    for _ in range(trees + 1):
        drawn: set[int] = set()
        if count > 1 and count > columns / log2(count):  # selection sampling
            for column, state in zip(range(columns), states, strict=False):
                if (state >> 16) % 2**15 / 2**15 < (count - len(drawn)) / (columns - column):
                    drawn.add(column)
        else:  # Floyd's method
            for last, state in zip(range(columns - count, columns), states, strict=False):
                column = state % 2**31 % (last + 1)
                drawn.add(last if column in drawn else column)
        draws.append(sorted(drawn))
    return np.array(draws[1:])


@compiled_exactly
def _grow(
    x: Floats, rising: Ints, sign: Floats, prior: float, drawn: Ints, depth: int, learning_rate: float, nodes: Nodes
) -> None:
    """`x` is columns x (rows + 1), and `rising` has each column's rows in order of value. `sign` is 1 or -1."""
    rows = len(sign)
    logit = np.full(rows, prior)
    gradient = np.zeros(rows + 1)
    hessian = np.zeros(rows + 1)
    most = nodes.left.shape[1]
    sums = np.zeros((most, 3))  # each node's gradient, its Hessian, and the rounding that lands in zero's bin
    level = np.zeros(most, np.int64)
    useful = np.zeros((most, drawn.shape[1]), np.bool_)  # a column that could not split its parent is not tried
    members = np.zeros(rows + 2, np.int64)
    for tree in range(len(drawn)):
        for row in range(rows):
            pull = 1 / (1 + np.exp(sign[row] * logit[row]))
            gradient[row] = np.float32(-sign[row] * pull)
            hessian[row] = np.float32(pull * (1 - pull))
        sums[0] = gradient[:rows].sum(), hessian[:rows].sum(), 0.0
        useful[0] = True
        node_of = np.zeros(rows + 1, np.int64)
        made = 1
        for node in range(most):
            if node == made or level[node] == depth:
                break
            node_of[rows] = node
            size = (node_of == node).sum() - 1
            hessian[rows] = sums[node, 2]
            total_gradient = sums[node, 0]
            total_hessian = sums[node, 1] + 2 * TINY
            best_gain, best_column, best_row, best_gradient, best_hessian = 0.0, -1, 0, 0.0, 0.0
            for place in range(drawn.shape[1] if size >= 2 * MIN_LEAF else 0):
                if not useful[node, place]:
                    continue
                column = drawn[tree, place]
                count = 0
                for i in range(rows, -1, -1):
                    members[count] = rising[column, i]
                    count += node_of[rising[column, i]] == node
                gain, row, left_gradient, left_hessian = _best_split(
                    x, column, members, size, gradient, hessian, total_gradient, total_hessian
                )
                useful[node, place] = gain > 0
                if gain > best_gain:
                    best_gain, best_column, best_row = gain, column, row
                    best_gradient, best_hessian = left_gradient, left_hessian
            if best_column < 0:
                continue
            nodes.left[tree, node] = made
            nodes.column[tree, node] = best_column
            nodes.threshold[tree, node] = _lower_edge(x[best_column], x[best_column, best_row])
            sums[made] = best_gradient, best_hessian - TINY, 0.0
            sums[made + 1] = total_gradient - best_gradient, total_hessian - best_hessian - TINY, 0.0
            on_the_left, exact_left, exact_right = 0, 0.0, 0.0
            for row in range(rows):
                if node_of[row] == node:
                    right = x[best_column, row] > nodes.threshold[tree, node]
                    node_of[row] = made + right
                    on_the_left += not right
                    exact_left += hessian[row] * (not right)
                    exact_right += hessian[row] * right
            smaller = 0 if 2 * on_the_left < size else 1  # its bins are summed, and the other's found by subtraction
            sums[made + smaller, 2] = sums[made + smaller, 1] - (exact_right if smaller else exact_left)
            sums[made + 1 - smaller, 2] = sums[node, 2] - sums[made + smaller, 2]
            for child in (made, made + 1):
                nodes.value[tree, child] = -sums[child, 0] / (sums[child, 1] + TINY + L2_PENALTY) * learning_rate
                level[child] = level[node] + 1
                useful[child] = useful[node]
            made += 2
        for row in range(rows):
            logit[row] += nodes.value[tree, node_of[row]]


@compiled_exactly
def _best_split(
    x: Floats,
    column: int,
    falling: Ints,
    size: int,
    gradient: Floats,
    hessian: Floats,
    total_gradient: float,
    total_hessian: float,
) -> tuple[float, int, float, float]:
    """Its gain, the lowest row on its right, and the sums on its left. Rows count by their Hessians."""
    unsplit = total_gradient * total_gradient / (total_hessian + L2_PENALTY)
    best = (unsplit, 0, 0.0, 0.0)
    rows_per_hessian = size / total_hessian
    right_gradient, right_hessian, right_rows, bin_hessian = 0.0, TINY, 0, 0.0
    for i in range(size):
        row = falling[i]
        right_gradient += gradient[row]
        bin_hessian += hessian[row]
        if x[column, row] == x[column, falling[i + 1]]:
            continue
        right_hessian += bin_hessian
        right_rows += int(bin_hessian * rows_per_hessian + 0.5)
        bin_hessian = 0.0
        if right_rows < MIN_LEAF or right_hessian < MIN_HESSIAN:
            continue
        left_gradient = total_gradient - right_gradient
        left_hessian = total_hessian - right_hessian
        if size - right_rows < MIN_LEAF or left_hessian < MIN_HESSIAN:
            break
        gain = left_gradient * left_gradient / (left_hessian + L2_PENALTY)
        gain += right_gradient * right_gradient / (right_hessian + L2_PENALTY)
        if gain > best[0]:
            best = (gain, row, left_gradient, left_hessian)
    return best[0] - unsplit, best[1], best[2], best[3]


@compiled_exactly
def _lower_edge(values: Floats, value: float) -> float:
    """Of this value's bin."""
    below = values[values < value].max()
    if below == 0 or value == 0:
        return NEAR_ZERO if below == 0 else -NEAR_ZERO
    return float(np.nextafter((below + value) / 2, np.inf))
