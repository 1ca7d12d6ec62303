"""A study's `columns` and `values`: the sample table as written, turned into the table as meant."""

import re

import pandas as pd

from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.names import find_column, plain, squeezed
from cohortlock.readers.study import Covariate, Study


def rename_columns(table: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """A column that is renamed to another's name fills that one's empty cells."""
    for written, meant in columns.items():
        sources = columns_called(table, written)
        if not sources:
            continue
        source = sources[0]
        targets = [name for name in columns_called(table, meant) if name != source]
        if not targets:
            table = table.rename(columns={source: meant})
            continue
        target = targets[0]
        both_filled = (table[source] != "") & (table[target] != "")
        if (both_filled & (table[source].map(plain) != table[target].map(plain))).any():
            raise CohortlockError(f"`columns` joins {source!r} to {target!r}, but some samples have different values.")
        joined = table[target].where(table[target] != "", table[source])
        table = table.drop(columns=source)
        table[target] = joined
    return table


def columns_called(table: pd.DataFrame, name: str) -> list[str]:
    """The column with just this name, or else those that differ from it only in case and spacing."""
    exact = [column for column in table.columns if column == name]
    alike = exact or [column for column in table.columns if squeezed(column) == squeezed(name)]
    if len(set(alike)) < len(alike):
        raise CohortlockError(f"The sample table has more than one column {name!r}.")
    return alike


def respell_values(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    """A column that this table lacks is passed over, since new samples come without an outcome."""
    for name, meanings in study.values.items():
        meant = {plain(written): meaning or "" for written, meaning in meanings.items()}
        for column in respelled_columns(table, study, name):
            table = table.copy()
            table[column] = pd.Series([meant.get(plain(cell), cell) for cell in table[column]], table.index, object)
    return table


def respelled_columns(table: pd.DataFrame, study: Study, name: str) -> list[str]:
    """A key of `values` is a covariate's name or a column's."""
    covariates = [covariate for covariate in study.clinical if covariate.name == name]
    return [covariate_column(table, covariates[0])] if covariates else columns_called(table, name)


def covariate_column(table: pd.DataFrame, covariate: Covariate) -> str:
    if covariate.column or not covariate.match:
        return str(table.columns[find_column(table.columns, covariate.column or covariate.name, "The sample table")])
    keys = [str(key) for key in table.columns if re.search(covariate.match, key, re.IGNORECASE)]
    if len(keys) == 1:
        return keys[0]
    way_on = f'Settle it with "study.clinical.{covariate.name}.column=KEY".'
    if len(keys) == 2 and not (table[keys] != "").all(axis=1).any():
        way_on = f'No sample has both. If they are one thing, join them with "study.columns.{keys[1]}={keys[0]}". '
        way_on += f'Otherwise name the right one with "study.clinical.{covariate.name}.column=KEY".'
    raise CohortlockError(
        f"The pattern for {covariate.name!r} must match one key, and matches {listed(keys) or 'none'}. "
        f"Keys found: {listed(table.columns, 60)}. {way_on}"
    )
