"""The expression table inside a GEO series matrix."""

from cohortlock.data.layouts.block import Block, Matcher
from cohortlock.data.layouts.features_by_samples import read_features_by_samples
from cohortlock.data.study import Omics
from cohortlock.errors import CohortlockError


def read_series_values(name: str, text: str, omics: Omics, match: Matcher) -> Block | None:
    table, end, _ = text.partition("!series_matrix_table_begin")[2].partition("!series_matrix_table_end")
    if not end:
        raise CohortlockError(f"{name} has no whole expression table. It may be cut short.")
    block = read_features_by_samples(name, table.partition("\n")[2].removesuffix('"'), omics, match)
    if block and not block.features:
        raise CohortlockError(f"{name} holds no values. Name the series' supplementary file under `omics.files`.")
    return block
