"""A random forest (Breiman 2001), grown by scikit-learn and kept as arrays."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.classifiers.one_by_one import OneByOne
from cohortlock.model.logistic import log_odds


@dataclass(frozen=True)
class RandomForest(OneByOne):
    name = "random_forest"
    trees: int = field(default=200, metadata={"ge": 1, "le": 10_000})
    min_leaf: int = field(default=2, metadata={"ge": 1})

    def fit_one(self, x: np.ndarray, y: np.ndarray) -> State:
        """Every tree's nodes in one list. A leaf is its own child."""
        from sklearn import config_context
        from sklearn.tree import DecisionTreeClassifier

        rng, x, trees = np.random.RandomState(0), x.astype(np.float32), []
        with config_context(skip_parameter_validation=True):
            for _ in range(self.trees):
                tree = DecisionTreeClassifier(max_features="sqrt", min_samples_leaf=self.min_leaf, random_state=rng)
                drawn = np.bincount(rng.randint(len(y), size=len(y)), minlength=len(y))
                trees.append(tree.fit(x, y, drawn.astype(float), check_input=False).tree_)
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        children = [np.stack([tree.children_left, tree.children_right], axis=1) for tree in trees]
        children = [np.where(c < 0, np.arange(len(c))[:, None], c) + at for c, at in zip(children, roots, strict=True)]
        return {
            "roots": roots,
            "children": np.vstack(children),
            "column": np.concatenate([tree.feature for tree in trees]).clip(0),
            "threshold": np.concatenate([tree.threshold for tree in trees]),
            "share": np.concatenate([tree.value[:, 0, 1] for tree in trees]),
        }

    def logit_one(self, learned: State, x: np.ndarray) -> np.ndarray:
        node, previous = np.tile(learned["roots"], (len(x), 1)), None
        while previous is None or (node != previous).any():
            right = np.take_along_axis(x, learned["column"][node], 1) > learned["threshold"][node]
            previous, node = node, learned["children"][node, right.astype(int)]
        return log_odds(0.01 + 0.98 * learned["share"][node].mean(1))

    def describe(self) -> str:
        return (
            f"a random forest of {self.trees} scikit-learn trees (bootstrap rows, the square root of the columns per "
            f"split, at least {self.min_leaf} rows per leaf, seed 0), its vote scaled into 0.01 to 0.99"
        )
