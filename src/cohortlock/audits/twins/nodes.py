"""Trees as they are grown and walked in compiled loops."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cohortlock.core.classifiers.trees import Ensemble
from cohortlock.core.data import Floats, Ints
from cohortlock.core.kernels.compiling import compiled, dense


class Nodes(NamedTuple):
    """Each is trees x nodes. Node 0 is the root, and a right child follows its left one."""

    left: Ints  # 0 for a leaf
    column: Ints
    threshold: Floats  # a row above it goes right
    value: Floats


def empty_nodes(trees: int, nodes: int) -> Nodes:
    shape = (trees, nodes)
    return Nodes(np.zeros(shape, int), np.zeros(shape, int), np.zeros(shape), np.zeros(shape))


@dataclass(frozen=True, eq=False)
class Grown(Ensemble):
    nodes: Nodes
    link: Callable[[Floats], Floats]  # from the sum of the leaves' values to log odds

    def logit(self, x: Floats) -> Floats:
        return self.link(_sum_of_leaves(self.nodes, dense(x)))


@compiled
def _sum_of_leaves(nodes: Nodes, x: Floats) -> Floats:
    total = np.zeros(len(x))
    for tree in range(len(nodes.left)):
        for row in range(len(x)):
            node = 0
            while nodes.left[tree, node]:
                node = nodes.left[tree, node] + (x[row, nodes.column[tree, node]] > nodes.threshold[tree, node])
            total[row] += nodes.value[tree, node]
    return total
