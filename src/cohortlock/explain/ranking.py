"""Features ranked by Cohen's d on the whole development cohort."""

import numpy as np
import pandas as pd

from cohortlock.core.data import Ints
from cohortlock.core.recipe import Recipe
from cohortlock.core.selection.t_statistic import FTest
from cohortlock.core.stacks import Stacker
from cohortlock.readers.cohort import Remaining

RANKED = 50


def rank_features(recipe: Recipe, stacker: Stacker, labels: Ints) -> pd.DataFrame:
    screen = stacker.whole(recipe, labels).screen
    ranked = FTest(RANKED).select(screen)
    columns = ranked.columns[ranked.weight > 0]
    student_t = screen.contrast[0, columns] / screen.sd[0, columns]
    d = student_t / np.sqrt(len(labels) * labels.var())  # n var is n1 n0 / n
    return pd.DataFrame({"feature": [screen.stack.data.features[j] for j in columns], "Cohen's d": d})


def feature_flow(recipe: Recipe, stacker: Stacker, labels: Ints) -> list[Remaining]:
    """How many features are left after each step of the recipe."""
    screen = stacker.whole(recipe, labels).screen
    selection, _ = recipe.parts[0]
    return [
        Remaining("Features measured", len(stacker.data.features)),
        Remaining("Pass the filter and vary", int(screen.usable[0])),
        *(Remaining(*stage) for stage in selection.funnel(screen)),
    ]


def cohens_d(values: pd.DataFrame, labels: Ints) -> pd.Series:
    """For description, over each column's observed values: the difference in means by the pooled SD."""
    positive = values[labels == 1]
    negative = values[labels == 0]
    squares = ((positive - positive.mean()) ** 2).sum() + ((negative - negative.mean()) ** 2).sum()
    freedom = (values.count() - 2).where(values.count() > 2)
    sd = (squares / freedom) ** 0.5
    return (positive.mean() - negative.mean()) / sd.where(sd > 1e-12)
