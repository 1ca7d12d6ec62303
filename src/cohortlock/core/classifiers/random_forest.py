"""A random forest (Breiman 2001), grown by scikit-learn and kept as arrays."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.classifiers.trees import Ensemble, Trees
from cohortlock.core.data import Floats, Ints
from cohortlock.core.logistic import log_odds


@dataclass(frozen=True, eq=False)
class Forest(Ensemble):
    """Every tree's nodes in one list. A leaf is its own child."""

    roots: Ints
    children: Ints  # nodes x 2: left and right
    column: Ints
    threshold: Floats
    share: Floats  # of positives among the node's training rows

    def logit(self, x: Floats) -> Floats:
        node = np.tile(self.roots, (len(x), 1))
        while True:
            goes_right = np.take_along_axis(x, self.column[node], axis=1) > self.threshold[node]
            child = self.children[node, goes_right.astype(int)]
            if (child == node).all():
                return vote_log_odds(self.share[node].mean(axis=1))
            node = child


def vote_log_odds(vote: Floats) -> Floats:
    return log_odds(0.01 + 0.98 * vote)


@dataclass(frozen=True)
class RandomForest(Trees):
    name = "random_forest"
    trees: int = field(default=200, metadata={"ge": 1, "le": 10_000})
    min_leaf: int = field(default=2, metadata={"ge": 1})

    def grow(self, x: Floats, labels: Ints) -> Ensemble:
        from sklearn import config_context
        from sklearn.tree import DecisionTreeClassifier

        rng = np.random.RandomState(0)
        single_precision = x.astype(np.float32)
        trees = []
        with config_context(skip_parameter_validation=True):
            for _ in range(self.trees):
                tree = DecisionTreeClassifier(max_features="sqrt", min_samples_leaf=self.min_leaf, random_state=rng)
                times_drawn = np.bincount(rng.randint(len(x), size=len(x)), minlength=len(x)).astype(float)
                trees.append(tree.fit(single_precision, labels, times_drawn, check_input=False).tree_)
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        children = []
        for root, tree in zip(roots, trees, strict=True):
            own = np.stack([tree.children_left, tree.children_right], axis=1)
            children.append(root + np.where(own < 0, np.arange(len(own))[:, None], own))
        return Forest(
            roots,
            np.vstack(children),
            column=np.concatenate([tree.feature for tree in trees]).clip(0),
            threshold=np.concatenate([tree.threshold for tree in trees]),
            share=np.concatenate([tree.value[:, 0, 1] for tree in trees]),
        )

    @property
    def private(self) -> str:
        return "with min_leaf=1, a forest's leaves are single subjects and their labels" if self.min_leaf == 1 else ""

    def describe(self) -> str:
        return (
            f"a random forest of {self.trees} scikit-learn trees (bootstrap rows, the square root of the columns per "
            f"split, at least {self.min_leaf} rows per leaf, seed 0), its vote scaled into 0.01 to 0.99"
        )
