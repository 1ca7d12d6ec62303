"""The sample table: which rows make up a cohort, and their labels and covariates."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cohortlock.core.data import Bools, Ints
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.cohort import Remaining
from cohortlock.readers.names import find_column, plain
from cohortlock.readers.numbers import LARGEST_VALUE, decimal_mark, parse_numbers
from cohortlock.readers.repeated_rows import CONFLICT
from cohortlock.readers.respelling import columns_called, covariate_column
from cohortlock.readers.study import Covariate, Role, Study
from cohortlock.readers.units import one_unit, without_units

KNOWN_OUTCOME = "With a known outcome"
DATE = r"\d\d?[-/. ](?:\d\d?|[A-Za-z]{3,})[-/. ]\d\d|[A-Za-z]{3,} \d\d?, \d{4}"
DATE_FORMS = [f"{day}-%{year}" for day in ("%d-%m", "%m-%d", "%d-%b", "%b-%d", "%d-%B", "%B-%d") for year in "Yy"]
LOOKS_NUMERIC = re.compile(
    rf"(?!{DATE})[<>=~\u2264\u2265$\u20ac\u00a3 ]*[-+\u2212]?[\d.,'\s]*\d(e[-+]?\d+)?\s*[%\u20ac]?"
)


def column_of(rows: pd.DataFrame, name: str) -> pd.Series:
    return rows.iloc[:, find_column(rows.columns, name, "The sample table")]


def rows_in(rows: pd.DataFrame, column: str, values: tuple[str, ...]) -> Bools:
    wanted = {plain(value) for value in values}
    return np.array([plain(cell) in wanted for cell in column_of(rows, column)], bool)


def in_neither_cohort(rows: pd.DataFrame, study: Study) -> Bools:
    split = study.cohorts
    return ~rows_in(rows, split.column, (split.development, split.external)) if split else np.zeros(len(rows), bool)


def visits_of(rows: pd.DataFrame, study: Study, role: Role) -> tuple[pd.DataFrame, list[Remaining]]:
    """The cohort's rows that pass `samples.keep`, each subject's earliest first; and how many each step left."""
    flow = [Remaining("Rows in the sample table", len(rows))]
    if split := study.cohorts:
        _refuse_conflicts(rows[kept_rows(rows, study)], [split.column])
        inside = rows_in(rows, split.column, (split.name_of(role),))
        if not inside.any():
            cells = listed(sorted(set(column_of(rows, split.column))))
            raise CohortlockError(f"No sample has {split.column!r} equal to {split.name_of(role)!r}. Found: {cells}.")
        strays = int(in_neither_cohort(rows, study).sum())
        rows = rows[inside]
        flow = [Remaining("Rows in the sample table", len(rows) + strays)]
        if strays:
            flow.append(Remaining(f"Less those in neither cohort, by {split.column}", len(rows)))
    for column, values in study.samples.keep.items():
        rows = rows[rows_in(rows, column, values)]
        flow.append(Remaining(f"With {column} in {listed(values)}", len(rows)))
    require_one_row_each(rows, study)
    samples = study.samples
    _refuse_conflicts(rows, [study.outcome.column, *filter(None, [samples.subject, samples.time]), *samples.first_by])
    if study.samples.first_by and len(rows):
        keys = [_order_of(rows, column, study) for column in reversed(study.samples.first_by)]
        rows = rows.iloc[np.lexsort(keys)]
    return rows, flow


def kept_rows(rows: pd.DataFrame, study: Study) -> Bools:
    passes = [rows_in(rows, column, values) for column, values in study.samples.keep.items()]
    return np.asarray(np.all([np.ones(len(rows), bool), *passes], axis=0))


def require_one_row_each(rows: pd.DataFrame, study: Study) -> None:
    if "" in rows.index:
        cells = listed(rows.loc[[""]].iloc[0])
        raise CohortlockError(f"A row of the sample table has no {study.samples.id!r}: {cells}.")
    if rows.index.has_duplicates:
        raise CohortlockError(f"The sample table repeats the ids {listed(rows.index[rows.index.duplicated()])}.")


def _refuse_conflicts(rows: pd.DataFrame, columns: list[str]) -> None:
    for column in (own for name in columns for own in columns_called(rows, name)):
        if differing := [sample for sample, cell in rows[column].items() if CONFLICT in cell]:
            raise CohortlockError(
                f"The sample table repeats the ids {listed(differing)}, with different values of {column!r}. "
                "Say which rows to use with `samples.keep`, or correct the ids."
            )


def _order_of(rows: pd.DataFrame, name: str, study: Study) -> NDArray[Any]:
    """Numbers and dates by value, other text with its digits by value; missing cells last."""
    cells = column_of(rows, name)
    dated = cells.str.match(DATE)
    if dated.any():
        recorded = ~rows_in(rows, name, ("", *study.samples.missing))
        dates = cells.where(recorded).str.replace("[-/., ]+", "-", regex=True)
        readings = [pd.to_datetime(dates, format=form, errors="coerce").rank() for form in DATE_FORMS]
        orders = {tuple(order.fillna(np.inf)) for order in readings if order.count() == dates.count()}
        if len(orders) != 1:
            raise CohortlockError(f"{name!r} has ambiguous dates, like {cells[dated].iloc[0]!r}. Use YYYY-MM-DD.")
        return np.array(orders.pop())
    values = read_covariate(rows, Covariate(name), study)
    if values.dtype != object:
        return values
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), cell) or "\uffff" for cell in values]
    return np.unique(padded, return_inverse=True)[1]


def subjects_of(rows: pd.DataFrame, study: Study) -> pd.Series:
    if not study.samples.subject:
        return rows.index.to_series()
    subjects = column_of(rows, study.samples.subject)
    if (subjects == "").any():
        raise CohortlockError(f"The samples {listed(rows.index[subjects == ''])} have no {study.samples.subject!r}.")
    return subjects.str.casefold()


def site_names(rows: pd.DataFrame, study: Study) -> pd.Series:
    """Each sample's, as it is first spelled; blank if it is missing. All are blank if the table has no such column."""
    site = study.samples.site
    if not (site and columns_called(rows, site)):
        return pd.Series("", rows.index, object)
    meant = read_covariate(rows, Covariate(site, type="category"), study)
    return column_of(rows, site).groupby(meant).transform("first").where(meant != "", "")


def development_sites(rows: pd.DataFrame, study: Study) -> pd.Series:
    names = site_names(rows, study)
    if study.samples.site and (names == "").any():
        column = column_of(rows, study.samples.site).name
        raise CohortlockError(
            f"The samples {listed(rows.index[names == ''])} have no {column!r}, their `samples.site`."
        )
    return names


def first_visits(visits: pd.DataFrame, study: Study) -> pd.DataFrame:
    """One row for each subject."""
    subjects = subjects_of(visits, study)
    is_first = ~subjects.duplicated()
    order = pd.DataFrame({name: column_of(visits, name) for name in study.samples.first_by}, visits.index)
    tied = pd.concat([order, subjects], axis=1, ignore_index=True).duplicated(keep=False) & is_first
    if tied.any():
        raise CohortlockError(
            f"The subjects {listed(subjects[tied])} have more than one sample. Say which is the baseline, "
            "with `samples.keep` or with `samples.first_by` columns that tell them apart."
        )
    return visits[is_first]


def outcome_recorded(rows: pd.DataFrame, study: Study) -> Bools:
    """Whether each row has an outcome at all, without telling which."""
    outcome = study.outcome
    labels = {plain(outcome.positive), plain(outcome.negative)}
    blanks = tuple(text for text in ("", *study.samples.missing) if plain(text) not in labels)
    return ~rows_in(rows, outcome.column, blanks)


def baseline_of(visits: pd.DataFrame, study: Study) -> tuple[pd.DataFrame, list[Remaining]]:
    """One row for each subject with a known outcome, in order of sample id; and how many each step left."""
    rows = first_visits(visits, study)
    outcome = study.outcome
    known = rows_in(rows, outcome.column, (outcome.positive, outcome.negative))
    strange = ~known & outcome_recorded(rows, study)
    if strange.any():
        raise CohortlockError(
            f"{outcome.column!r} is {listed(sorted(set(column_of(rows, outcome.column)[strange])))} for "
            f"{listed(rows.index[strange], 3)}: neither {outcome.positive!r} nor {outcome.negative!r}. "
            "Correct the label, respell it under `values`, or leave such samples out with `samples.keep`."
        )
    flow = [
        Remaining("One baseline sample per subject", len(rows)),
        Remaining(KNOWN_OUTCOME, int(known.sum())),
    ]
    return rows[known].sort_index(), flow


def labels_of(rows: pd.DataFrame, study: Study) -> Ints:
    return rows_in(rows, study.outcome.column, (study.outcome.positive,)).astype(int)


def covariate_unit(cells: pd.Series, covariate: Covariate, study: Study) -> str | None:
    """That which stands after each of its numbers, if it is to be read as a number."""
    if covariate.type == "category" or study.omics.conventions:
        return None
    missing = {"", *map(plain, study.samples.missing)}
    return one_unit({cell for cell in cells if plain(cell) not in missing}, numeric=covariate.type == "number")


def read_covariate(rows: pd.DataFrame, covariate: Covariate, study: Study) -> NDArray[Any]:
    """Floats with NaN for missing, or categories as text with "" for missing."""
    column = covariate_column(rows, covariate)
    _refuse_conflicts(rows, [column])
    cells = column_of(rows, column)
    if covariate_unit(cells, covariate, study):
        cells = without_units(cells)
    missing = {plain(text) for text in study.samples.missing}
    categories = np.array(["" if plain(cell) in missing else plain(cell) for cell in cells], object)
    numeric = [bool(LOOKS_NUMERIC.fullmatch(cell)) for cell in categories if cell]
    mostly_numeric = 2 * sum(numeric) >= max(len(numeric), 1)
    if covariate.type == "category" or (covariate.type is None and not mostly_numeric):
        return categories
    decimal = study.samples.decimal or decimal_mark(filter(LOOKS_NUMERIC.fullmatch, cells))
    if decimal is None and cells.str.contains("[.,]").any():  # 1.234 or 1,234: the other columns may tell
        decimal = decimal_mark(filter(LOOKS_NUMERIC.fullmatch, rows.to_numpy().ravel()))

    def place(row: int) -> str:
        return f"{' or '.join(study.samples.files)}, sample {rows.index[row]!r}, numeric column {cells.name!r}"

    recorded = pa.chunked_array([cells.where(categories != "", "").tolist()], pa.string())
    values = parse_numbers(recorded, place, decimal).values
    if (absurd := np.abs(values) > LARGEST_VALUE).any():
        raise CohortlockError(f"{place(int(absurd.argmax()))}: the value is too large to be a measurement.")
    return values
