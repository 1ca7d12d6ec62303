"""The forest that scikit-learn grows, tree for tree: its draws of rows and columns, and its rule for ties."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cohortlock.audits.twins.nodes import Grown, Nodes, empty_nodes
from cohortlock.core.classifiers.random_forest import RandomForest, vote_log_odds
from cohortlock.core.classifiers.trees import Ensemble
from cohortlock.core.data import Floats, Ints
from cohortlock.core.kernels.compiling import compiled_exactly, dense

SAME_VALUE = np.float32(1e-7)  # closer values are not split


@dataclass(frozen=True)
class RandomForestTwin(RandomForest):
    def grow(self, x: Floats, labels: Ints) -> Ensemble:
        rows, columns = x.shape
        by_column = dense(x.T)
        nodes = empty_nodes(self.trees, 2 * rows // self.min_leaf + 1)
        times_drawn, seeds = _draws(rows, self.trees)
        tried = max(1, int(np.sqrt(columns)))
        _grow(by_column, by_column.argsort(), dense(labels), times_drawn, seeds, tried, self.min_leaf, nodes)
        return Grown(nodes, lambda votes: vote_log_odds(votes / self.trees))


@lru_cache(maxsize=4)
def _draws(rows: int, trees: int) -> tuple[Floats, Ints]:
    """How often each tree draws each row, and its seed for columns."""
    rng = np.random.RandomState(0)
    draws = [(np.bincount(rng.randint(rows, size=rows), minlength=rows), rng.randint(2**31 - 1)) for _ in range(trees)]
    return np.array([times for times, _ in draws], float), np.array([seed or 1 for _, seed in draws])


@compiled_exactly
def _grow(
    x: Floats, rising: Ints, labels: Floats, times: Floats, seeds: Ints, tried: int, min_leaf: int, nodes: Nodes
) -> None:
    """Depth first. `x` is columns x rows, and `rising` has each column's rows in order of value.

    Columns are drawn without replacement from a deck. Its front holds those found constant on the way to this node,
    which are drawn like the others but never tried.
    """
    columns, rows = x.shape
    members = np.zeros(rows + 1, np.int64)
    constant = np.zeros(columns, np.int64)
    for tree in range(len(seeds)):
        weight = times[tree]
        state = seeds[tree]
        deck = np.arange(columns)
        node_of = np.where(weight > 0, 0, -1)
        made = 1
        waiting = [(0, 0)]  # each node, with how many columns are known to be constant in it
        while waiting:
            node, known = waiting.pop()
            size, total, positive = 0, 0.0, 0.0
            for row in range(rows):
                inside = node_of[row] == node
                size += inside
                total += inside * weight[row]
                positive += inside * weight[row] * labels[row]
            nodes.value[tree, node] = positive / total
            if size < 2 * min_leaf or positive == 0 or positive == total:
                continue
            best = -np.inf
            undrawn, visited, passed, found = columns, 0, 0, 0
            while undrawn > known + found and (visited < tried or visited <= found + passed):
                visited += 1
                state = _xorshift(state)
                place = passed + state % 2**31 % (undrawn - found - passed)
                if place < known:
                    deck[passed], deck[place] = deck[place], deck[passed]
                    passed += 1
                    continue
                place += found
                column = deck[place]
                count = 0
                for i in range(rows):
                    members[count] = rising[column, i]
                    count += node_of[rising[column, i]] == node
                if not _apart(x[column, members[0]], x[column, members[size - 1]]):
                    deck[known + found], deck[place] = column, deck[known + found]
                    found += 1
                    continue
                undrawn -= 1
                deck[undrawn], deck[place] = column, deck[undrawn]
                left, left_positive = 0.0, 0.0
                for i in range(size - min_leaf):
                    left += weight[members[i]]
                    left_positive += weight[members[i]] * labels[members[i]]
                    purity = -_impurity(total - left, positive - left_positive) - _impurity(left, left_positive)
                    if purity > best and i + 1 >= min_leaf:
                        below, above = x[column, members[i]], x[column, members[i + 1]]
                        if _apart(below, above):
                            best = purity
                            nodes.column[tree, node] = column
                            nodes.threshold[tree, node] = below / 2 + above / 2
            for i in range(known + found):
                constant[i] = deck[i] = constant[i] if i < known else deck[i]
            if best == -np.inf:
                continue
            for row in range(rows):
                if node_of[row] == node:
                    node_of[row] = made + (x[nodes.column[tree, node], row] > nodes.threshold[tree, node])
            nodes.left[tree, node] = made
            waiting.append((made + 1, known + found))
            waiting.append((made, known + found))
            made += 2


@compiled_exactly
def _impurity(total: float, positive: float) -> float:
    """Gini's, times the weight of the rows."""
    negative = total - positive
    return total * (1 - (negative * negative + positive * positive) / (total * total))


@compiled_exactly
def _apart(below: float, above: float) -> bool:
    return bool(np.float32(above) > np.float32(below) + SAME_VALUE)


@compiled_exactly
def _xorshift(state: int) -> int:
    """Marsaglia's (2003), in 32 bits."""
    state ^= state << 13 & 0xFFFFFFFF
    state ^= state >> 17
    return state ^ state << 5 & 0xFFFFFFFF
