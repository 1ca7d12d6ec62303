"""The expression table inside a GEO series matrix."""

import pyarrow as pa

from cohortlock.data.layouts.block import Block, Matcher
from cohortlock.data.layouts.features_by_samples import read_features_by_samples
from cohortlock.data.layouts.series_matrix import series_table
from cohortlock.data.study import Omics
from cohortlock.errors import CohortlockError


def read_series_values(name: str, text: pa.Buffer, omics: Omics, match: Matcher) -> Block | None:
    block = read_features_by_samples(name, series_table(name, text)[1], omics, match)
    if block and not block.features:
        raise CohortlockError(f"{name} holds no values. Name the series' supplementary file under `omics.files`.")
    return block
