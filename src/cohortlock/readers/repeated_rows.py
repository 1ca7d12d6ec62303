"""A sample table that has several rows for one sample, as REDCap has for events and SDRF for fractions."""

import numpy as np
import pandas as pd

from cohortlock.core.data import Bools

CONFLICT = " \u2260 "  # between a sample's cells that differ. It is an error only in a column that the study uses.
BLANKS = ("", "NA")


def picked_rows(table: pd.DataFrame, keep: dict[str, list[str]]) -> Bools:
    passes = [table[column].isin(cells) for column, cells in keep.items()]
    return np.asarray(np.all([np.ones(len(table), bool), *passes], axis=0))


def borrowed_columns(table: pd.DataFrame, keep: dict[str, list[str]]) -> Bools:
    """Those that are blank in every row that `keep` picks."""
    return np.asarray(table[picked_rows(table, keep)].isin(BLANKS).all())


def one_row_each(table: pd.DataFrame, id_column: str, keep: dict[str, list[str]]) -> pd.DataFrame:
    """The rows that `keep` picks speak for their sample. Its other rows give only the borrowed columns."""

    def agreed(cells: pd.Series) -> str:
        return CONFLICT.join(dict.fromkeys(cell for cell in cells if cell not in BLANKS)) or max(cells)

    heard = table.reset_index(drop=True)
    ids = heard[id_column].where(heard[id_column] != "", heard.index.to_series())  # rows without an id stay apart
    picked = picked_rows(heard, keep)
    outvoted = ~picked & ids.isin(ids[picked]).to_numpy()
    heard.loc[outvoted, ~borrowed_columns(table, keep)] = ""
    heard.loc[picked & ids.where(picked).duplicated().to_numpy(), list(keep)] = ""  # it may pick several values
    merged = heard.set_axis(range(table.shape[1]), axis=1).groupby(ids, sort=False).agg(agreed)
    return merged.set_axis(table.columns, axis=1).reset_index(drop=True).astype(object)
