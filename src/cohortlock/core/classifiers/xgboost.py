"""Gradient boosting by XGBoost (Chen and Guestrin 2016), an optional extra."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any, Self

import numpy as np

from cohortlock.core.classifiers.trees import Boosting, Ensemble
from cohortlock.core.data import Floats, Ints
from cohortlock.errors import CohortlockError


def import_xgboost() -> ModuleType:
    try:
        import xgboost
    except ImportError:
        raise CohortlockError('XGBoost is an optional extra. In the checkout: pip install ".[xgboost]"') from None
    return xgboost


@dataclass(frozen=True, eq=False)
class XgBoostTrees(Ensemble):
    booster: Any

    def logit(self, x: Floats) -> Floats:
        return np.asarray(self.booster.inplace_predict(x, predict_type="margin"), float)

    def tree_shap(self, x: Floats) -> Floats:
        return np.asarray(self.booster.predict(import_xgboost().DMatrix(x), pred_contribs=True), float)

    def stored(self) -> dict[str, object]:
        return {"text": self.booster.save_raw("json").decode()}

    @classmethod
    def restored(cls, **stored: Any) -> Self:
        return cls(import_xgboost().Booster(model_file=bytearray(stored["text"].encode())))


@dataclass(frozen=True)
class XgBoost(Boosting):
    name = "xgboost"

    def grow(self, x: Floats, labels: Ints) -> XgBoostTrees:
        xgboost = import_xgboost()
        settings = {"objective": "binary:logistic", "eta": self.learning_rate, "max_depth": self.depth, "lambda": 1}
        settings |= {"colsample_bytree": self.column_share, "min_child_weight": 0.5, "seed": 0, "nthread": 1}
        return XgBoostTrees(xgboost.train(settings, xgboost.DMatrix(x, labels, nthread=1), self.trees))

    def require_library(self) -> None:
        import_xgboost()

    def describe(self) -> str:
        return f"XGBoost, with {super().describe()} and a minimum child weight of 0.5"
