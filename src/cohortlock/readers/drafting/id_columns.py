"""Which column of a sample table holds the ids that an omics file has, and where it has them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from cohortlock.readers.ids import SeveralNamesError, look_measured, match_decorated, match_ids
from cohortlock.readers.layouts.features_by_samples import are_row_numbers
from cohortlock.readers.names import plain
from cohortlock.readers.samples import LOOKS_NUMERIC
from cohortlock.readers.study import MISSING

MOST_COLUMNS = 60
MOST_DECORATED = 5_000  # a longer list of names is one of features
NAMED_AS_ID = re.compile(r"(?i).*(id|sample|patient|subject|record|number|name)s?|no\.?|nr\.?|\(column 1\)")
HEADER = -1  # a place that is no column


class IdMatch(NamedTuple):
    column: str  # of the sample table
    place: int  # the omics file's column that holds those ids, or HEADER
    found: int
    ids: int
    numeric: bool
    row_numbers: bool

    @property
    def strength(self) -> tuple[bool, int, bool]:
        """Numbers match by chance, so a column of them must match more."""
        return not self.row_numbers, self.found - 2 * self.numeric, bool(NAMED_AS_ID.fullmatch(self.column))

    @property
    def doubt(self) -> str:
        if self.row_numbers or (self.numeric and not NAMED_AS_ID.fullmatch(self.column)):
            return "these are plain numbers, which may match by chance."
        return "the omics files have fewer than half of these ids." if 2 * self.found < self.ids else ""


def is_numeric(cells: Sequence[str]) -> bool:
    return all(LOOKS_NUMERIC.fullmatch(cell.lower()) or plain(cell) in MISSING for cell in cells)


def find_ids(
    rows: pd.DataFrame, places: dict[int, list[str]], preferred: Sequence[str] = (), *, same_table: bool = False
) -> IdMatch | None:
    """`places` holds the names in each place. A table matches itself anywhere, so there ids must look like ids."""
    candidates = list(_candidates(rows, same_table))
    best = None
    for decorated in (False, True):
        matches = [
            IdMatch(column, place, found, len(ids), numeric, column == "(column 1)" and are_row_numbers(ids))
            for column, ids, numeric in candidates
            for place, names in places.items()
            if (found := _count(names, ids, preferred, decorated))
        ]
        best = max([*filter(None, [best]), *matches], key=lambda match: match.strength, default=None)
        if best and not best.doubt:
            break
    return best


def _candidates(rows: pd.DataFrame, same_table: bool) -> Iterator[tuple[str, list[str], bool]]:
    """A column with its distinct cells, and whether they are numbers. An id may have several rows."""
    columns = {str(name): sorted(set(cells) - {""}) for name, cells in rows.iloc[:, :MOST_COLUMNS].items()}
    most = max(len(cells) for cells in columns.values())
    for column, ids in columns.items():
        numeric = is_numeric(ids)
        if len(ids) < min(3, most) or look_measured(ids):
            continue
        named = NAMED_AS_ID.fullmatch(column)
        if not same_table or (len(ids) > 0.9 * len(rows) and (named or not numeric)):
            yield column, ids, numeric


def _count(names: list[str], ids: list[str], preferred: Sequence[str], decorated: bool) -> int:
    if not decorated:
        return len(match_ids(names, ids))
    if len(names) > MOST_DECORATED or is_numeric(names[:50]):
        return 0
    try:
        return len(match_decorated(names, ids, (), preferred))
    except SeveralNamesError as error:
        return error.samples
