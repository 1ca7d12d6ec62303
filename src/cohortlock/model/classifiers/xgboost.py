"""Gradient boosting by XGBoost (Chen and Guestrin 2016), an optional extra."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cohortlock.errors import CohortlockError
from cohortlock.model.classifiers.boosting import Boosting


@dataclass(frozen=True)
class XgBoost(Boosting):
    name = "xgboost"

    def library(self) -> Any:
        try:
            import xgboost
        except ImportError:
            raise CohortlockError('XGBoost is an optional extra. In the checkout: pip install ".[xgboost]"') from None
        return xgboost

    def fit_one(self, x: np.ndarray, y: np.ndarray) -> Any:
        settings = {"objective": "binary:logistic", "eta": self.learning_rate, "max_depth": self.depth, "lambda": 1}
        settings |= {"colsample_bytree": self.column_share, "min_child_weight": 0.5, "seed": 0, "nthread": 1}
        return self.library().train(settings, self.library().DMatrix(x, y, nthread=1), self.trees)

    def logit_one(self, learned: Any, x: np.ndarray) -> np.ndarray:
        return learned.inplace_predict(x, predict_type="margin").astype(float)

    def contributions(self, learned: Any, x: np.ndarray) -> np.ndarray:
        return learned.predict(self.library().DMatrix(x), pred_contribs=True)

    def to_text(self, learned: Any) -> str:
        return learned.save_raw("json").decode()

    def from_text(self, text: str) -> Any:
        return self.library().Booster(model_file=bytearray(text.encode()))

    def describe(self) -> str:
        return f"XGBoost, with {super().describe()} and a minimum child weight of 0.5"
