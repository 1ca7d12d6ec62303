"""Settings that the two gradient boosters share. They are sized to learn from a few dozen rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cohortlock.model.classifiers.one_by_one import OneByOne


@dataclass(frozen=True)
class Boosting(OneByOne):
    trees: int = field(default=50, metadata={"ge": 1, "le": 10_000})
    learning_rate: float = field(default=0.06, metadata={"gt": 0, "le": 1})
    depth: int = field(default=2, metadata={"ge": 1, "le": 12})
    column_share: float = field(default=0.3, metadata={"gt": 0, "le": 1})

    def library(self) -> Any:
        """The imported library, or an error that says how to get it."""
        raise NotImplementedError

    def contributions(self, learned: Any, x: np.ndarray) -> np.ndarray:
        """TreeSHAP values (Lundberg et al. 2020): one column per input, then the expected log odds."""
        raise NotImplementedError

    def to_text(self, learned: Any) -> str:
        raise NotImplementedError

    def from_text(self, text: str) -> Any:
        raise NotImplementedError

    def describe(self) -> str:
        return (
            f"{self.trees} boosted trees of depth {self.depth} (learning rate {self.learning_rate:g}, "
            f"{self.column_share:.0%} of the columns per tree, L2 penalty 1, seed 0)"
        )
