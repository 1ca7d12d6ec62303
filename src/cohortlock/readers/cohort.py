"""A cohort as it was read."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from cohortlock.core.data import Ints, Measurements
from cohortlock.readers.layouts.block import Block


class Remaining(NamedTuple):
    """One step of a flow chart."""

    step: str
    left: int


@dataclass(frozen=True, eq=False)
class Unlabelled:
    """Samples in order of id and features in order of name, so that no file's order matters."""

    data: Measurements
    rows: pd.DataFrame  # these samples' rows of the sample table, as text
    omics: Block  # the values again, with their batches and how they were read
    left_out: dict[str, list[str]] = field(default_factory=dict, kw_only=True)  # samples without values, by the reason

    @property
    def ids(self) -> list[str]:
        return self.omics.samples


@dataclass(frozen=True, eq=False)
class Cohort(Unlabelled):
    labels: Ints  # 1 for the positive outcome
    flow: list[Remaining]
