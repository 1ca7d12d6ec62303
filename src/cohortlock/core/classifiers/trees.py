"""Tree ensembles from other libraries, which grow one fit at a time."""

from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.classifiers.attribution import Attribution
from cohortlock.core.classifiers.base import Classifier, Learner, Training
from cohortlock.core.data import Bools, Floats, Ints
from cohortlock.core.logistic import log_odds
from cohortlock.core.step import Learned


class Ensemble(Learned):
    """One fit's trees."""

    @abstractmethod
    def logit(self, x: Floats) -> Floats: ...

    def tree_shap(self, x: Floats) -> Floats | None:
        """Lundberg et al. (2020), if the library has it: a column for each input, then the expected log odds."""
        return None


@dataclass(frozen=True, eq=False)
class Ensembles(Learner):
    varies: Bools  # F x k
    ensembles: list[Ensemble | None]  # None where nothing varies
    prior: Floats

    def logit(self, design: Floats) -> Floats:
        logits = np.repeat(self.prior[:, None], design.shape[1], axis=1)
        for fit, ensemble in enumerate(self.ensembles):
            if ensemble is not None:
                logits[fit] = ensemble.logit(tree_inputs(design[fit], self.varies[fit]))
        return logits

    def attribute(self, design: Floats, seed: int) -> Attribution:
        [ensemble] = self.ensembles
        exact = None if ensemble is None else ensemble.tree_shap(tree_inputs(design, self.varies[0]))
        if exact is None:
            return super().attribute(design, seed)
        values = np.zeros_like(design)
        values[:, self.varies[0]] = exact[:, :-1]
        return Attribution("TreeSHAP", values, float(exact[0, -1]))


class Trees(Classifier):
    stacked = False

    @abstractmethod
    def grow(self, x: Floats, labels: Ints) -> Ensemble: ...

    def fit(self, training: Training) -> Ensembles:
        varies = training.design.max(axis=1) > training.design.min(axis=1)
        ensembles = [
            self.grow(tree_inputs(design, own), labels) if own.any() else None
            for design, own, labels in zip(training.design, varies, training.labels, strict=True)
        ]
        return Ensembles(varies, ensembles, log_odds(training.labels.mean(axis=1)))


@dataclass(frozen=True)
class Boosting(Trees):
    """Settings that the two gradient boosters share. They are sized to learn from a few dozen rows."""

    boosted = True
    trees: int = field(default=50, metadata={"ge": 1, "le": 10_000})
    learning_rate: float = field(default=0.06, metadata={"gt": 0, "le": 1})
    depth: int = field(default=2, metadata={"ge": 1, "le": 12})
    column_share: float = field(default=0.3, metadata={"gt": 0, "le": 1})

    def describe(self) -> str:
        return (
            f"{self.trees} boosted trees of depth {self.depth} (learning rate {self.learning_rate:g}, "
            f"{self.column_share:.0%} of the columns per tree, L2 penalty 1, seed 0)"
        )


def tree_inputs(design: Floats, varies: Bools) -> Floats:
    """Without padding, which would steer a random choice of columns, and without bits that depend on summation."""
    return design[:, varies].astype(np.float32).astype(float)
