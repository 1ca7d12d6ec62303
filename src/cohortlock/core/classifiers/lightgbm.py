"""Gradient boosting by LightGBM (Ke et al. 2017)."""

import re
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Self

import numpy as np

from cohortlock.core.classifiers.trees import Boosting, Ensemble
from cohortlock.core.data import Floats, Ints
from cohortlock.errors import CohortlockError

L2_PENALTY = 1.0
MIN_LEAF = 3


def import_lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        remedy = "Install OpenMP: `apt-get install libgomp1` or `brew install libomp`."
        raise CohortlockError(f"LightGBM cannot load ({error}). {remedy}") from None
    return lightgbm


@dataclass(frozen=True, eq=False)
class LightGbmTrees(Ensemble):
    booster: Any

    def logit(self, x: Floats) -> Floats:
        return np.asarray(self.booster.predict(x, raw_score=True, num_threads=1))

    def tree_shap(self, x: Floats) -> Floats:
        return np.asarray(self.booster.predict(x, pred_contrib=True, num_threads=1))

    def stored(self) -> dict[str, object]:
        """Without each column's least and greatest value, which are some subject's and which scoring never uses."""
        no_ranges = "feature_infos=" + " ".join(["none"] * self.booster.num_feature())
        return {"text": re.sub(r"(?m)^feature_infos=.*", no_ranges, self.booster.model_to_string())}

    @classmethod
    def restored(cls, **stored: Any) -> Self:
        return cls(import_lightgbm().Booster(model_str=stored["text"]))


@dataclass(frozen=True)
class LightGbm(Boosting):
    name = "lightgbm"

    def grow(self, x: Floats, labels: Ints) -> Ensemble:
        lightgbm = import_lightgbm()
        settings = {"objective": "binary", "learning_rate": self.learning_rate, "lambda_l2": L2_PENALTY}
        settings |= {"max_depth": self.depth, "num_leaves": 2**self.depth, "feature_fraction": self.column_share}
        settings |= {"min_data_in_leaf": MIN_LEAF, "min_data_in_bin": 1, "feature_pre_filter": False, "metric": "None"}
        settings |= {"seed": 0, "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbosity": -1}
        booster = lightgbm.Booster(settings, lightgbm.Dataset(x, labels, params=settings))
        for _ in range(self.trees):
            booster.update()
        return LightGbmTrees(booster)

    def require_library(self) -> None:
        import_lightgbm()

    def describe(self) -> str:
        return f"LightGBM, with {super().describe()} and at least {MIN_LEAF} rows per leaf"
