"""Numbers that are written with one unit throughout, such as `41Y`."""

import re
from collections.abc import Collection

import pandas as pd

WITH_UNIT = re.compile(r"([-+]?\d+(?:[.,]\d+)*) ?(?![eE][-+]?\d)([^\W\d_][^ ]*(?: old)?)")
KNOWN = re.compile(r"y|yr|year( old)?|yo|m|mo|month|w|wk|week|d|day|h|hr|hour|min|[kmnpuµμ]?g|[cm]m|ml|mmhg|\w+/\w+")
MOST_CATEGORIES = 5  # so that stages such as 1a and 2a stay categories


def one_unit(cells: Collection[str], *, numeric: bool) -> str | None:
    """Of these distinct, recorded cells. Unless they are known to be `numeric`, it must be plain that it is a unit."""
    parts = [WITH_UNIT.fullmatch(cell) for cell in cells]
    written = sorted(part[2] for part in parts if part)
    units = {re.sub(r"(?<=\w\w)s\b", "", unit.casefold()) for unit in written}
    if len(units) != 1 or len(written) < len(parts):
        return None
    return written[0] if numeric or KNOWN.fullmatch(units.pop()) or len(cells) > MOST_CATEGORIES else None


def without_units(cells: pd.Series) -> pd.Series:
    return cells.map(lambda cell: part[1] if (part := WITH_UNIT.fullmatch(cell)) else cell).astype(object)
