"""Gradient boosting by LightGBM (Ke et al. 2017)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cohortlock.errors import CohortlockError
from cohortlock.model.classifiers.boosting import Boosting


@dataclass(frozen=True)
class LightGbm(Boosting):
    name = "lightgbm"

    def library(self) -> Any:
        try:
            import lightgbm
        except OSError as error:
            raise CohortlockError(
                f"LightGBM cannot load ({error}). Install OpenMP: `apt-get install libgomp1` or `brew install libomp`."
            ) from None
        return lightgbm

    def fit_one(self, x: np.ndarray, y: np.ndarray) -> Any:
        settings = {"objective": "binary", "learning_rate": self.learning_rate, "lambda_l2": 1.0}
        settings |= {"max_depth": self.depth, "num_leaves": 2**self.depth, "feature_fraction": self.column_share}
        settings |= {"min_data_in_leaf": 3, "min_data_in_bin": 1, "feature_pre_filter": False, "metric": "None"}
        settings |= {"seed": 0, "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbosity": -1}
        booster = self.library().Booster(settings, self.library().Dataset(x, y, params=settings))
        for _ in range(self.trees):
            booster.update()
        return booster

    def logit_one(self, learned: Any, x: np.ndarray) -> np.ndarray:
        return learned.predict(x, raw_score=True, num_threads=1)

    def contributions(self, learned: Any, x: np.ndarray) -> np.ndarray:
        return learned.predict(x, pred_contrib=True, num_threads=1)

    def to_text(self, learned: Any) -> str:
        return learned.model_to_string()

    def from_text(self, text: str) -> Any:
        return self.library().Booster(model_str=text)

    def describe(self) -> str:
        return f"LightGBM, with {super().describe()} and at least 3 rows per leaf"
