"""The sample table: which rows make up a cohort, and their labels and covariates."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa

from cohortlock.data.numbers import MISSING, decimal_mark, parse_numbers
from cohortlock.data.study import Covariate, Role, Study
from cohortlock.data.table import find_column, plain
from cohortlock.errors import CohortlockError, listed

DATE = r"\d\d?[-/. ](?:\d\d?|[A-Za-z]{3,})[-/. ]\d\d|[A-Za-z]{3,} \d\d?, \d{4}"
LOOKS_NUMERIC = re.compile(
    rf"(?!{DATE})[<>=~\u2264\u2265$\u20ac\u00a3 ]*[-+\u2212]?[\d.,'\s]*\d(e[-+]?\d+)?\s*[%\u20ac]?"
)
Log = Callable[[str, int], None]


def column_of(rows: pd.DataFrame, name: str) -> pd.Series:
    return rows.iloc[:, find_column(rows.columns, name, "The sample table")]


def rows_in(rows: pd.DataFrame, column: str, values: tuple[str, ...]) -> pd.Series:
    return column_of(rows, column).map(plain).isin([plain(value) for value in values])


def visits_of(rows: pd.DataFrame, study: Study, role: Role, log: Log = lambda *step: None) -> pd.DataFrame:
    """The cohort's rows that pass `samples.keep`, each subject's earliest first."""
    if split := study.cohorts:
        named = split.development if role == "development" else split.external
        inside = rows_in(rows, split.column, (named,))
        if not inside.any():
            found = listed(sorted(set(column_of(rows, split.column))))
            raise CohortlockError(f"No sample has {split.column!r} equal to {named!r}. Found: {found}.")
        rows = rows[inside]
    log("Rows in the sample table", len(rows))
    for column, values in study.samples.keep.items():
        rows = rows[rows_in(rows, column, values)]
        log(f"With {column} in {listed(values)}", len(rows))
    if "" in rows.index:
        raise CohortlockError(
            f"A row of the sample table has no {study.samples.id!r}: {listed(rows.loc[['']].iloc[0])}."
        )
    if rows.index.has_duplicates:
        raise CohortlockError(f"The sample table repeats the ids {listed(rows.index[rows.index.duplicated()])}.")
    keys = [_order_of(rows, column, study) for column in study.samples.first_by]
    return rows.iloc[np.lexsort(keys[::-1])] if keys and len(rows) else rows


def _order_of(rows: pd.DataFrame, name: str, study: Study) -> np.ndarray:
    """Numbers and dates by value, other text with its digits by value; missing cells last."""
    cells = column_of(rows, name)
    if (dated := cells.str.match(DATE)).any():
        dates = cells.where(~rows_in(rows, name, MISSING)).str.replace("[-/., ]+", "-", regex=True)
        forms = [f"{day}-%{year}" for day in ("%d-%m", "%m-%d", "%d-%b", "%b-%d", "%d-%B", "%B-%d") for year in "Yy"]
        parsed = (pd.to_datetime(dates, format=form, errors="coerce").rank() for form in forms)
        orders = {tuple(order.fillna(np.inf)) for order in parsed if order.count() == dates.count()}
        if len(orders) != 1:
            raise CohortlockError(f"{name!r} has ambiguous dates, like {cells[dated].iloc[0]!r}. Use YYYY-MM-DD.")
        return np.array(orders.pop())
    values = read_covariate(rows, Covariate(name), study)
    if values.dtype == object:
        padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), cell) or "\uffff" for cell in values]
        return np.unique(padded, return_inverse=True)[1]
    return values


def subjects_of(rows: pd.DataFrame, study: Study) -> pd.Series:
    subjects = column_of(rows, study.samples.subject) if study.samples.subject else rows.index.to_series()
    if (subjects == "").any():
        raise CohortlockError(f"The samples {listed(rows.index[subjects == ''])} have no {study.samples.subject!r}.")
    return subjects.str.casefold() if study.samples.subject else subjects


def baseline_of(visits: pd.DataFrame, study: Study, log: Log = lambda *step: None) -> pd.DataFrame:
    """One row for each subject with a known outcome, in order of sample id."""
    subjects = subjects_of(visits, study)
    order = pd.DataFrame({i: column_of(visits, name) for i, name in enumerate(study.samples.first_by)})
    tied = order.reindex(visits.index).assign(subject=subjects).duplicated(keep=False) & ~subjects.duplicated()
    if tied.any():
        raise CohortlockError(
            f"The subjects {listed(subjects[tied])} have more than one sample. Say which is the baseline, "
            "with `samples.keep` or with `samples.first_by` columns that tell them apart."
        )
    rows = visits[~subjects.duplicated()]
    log("One baseline sample per subject", len(rows))
    outcome = study.outcome
    known = rows_in(rows, outcome.column, (outcome.positive, outcome.negative))
    if (unknown := ~known & ~rows_in(rows, outcome.column, MISSING)).any():
        raise CohortlockError(
            f"{outcome.column!r} is {listed(sorted(set(column_of(rows, outcome.column)[unknown])))} for "
            f"{listed(rows.index[unknown], 3)}: neither {outcome.positive!r} nor {outcome.negative!r}. "
            "Correct the label, or leave such samples out with `samples.keep`."
        )
    log("With a known outcome", int(known.sum()))
    return rows[known].sort_index()


def labels_of(rows: pd.DataFrame, study: Study) -> np.ndarray:
    return rows_in(rows, study.outcome.column, (study.outcome.positive,)).to_numpy(int)


def covariate_cells(rows: pd.DataFrame, covariate: Covariate) -> pd.Series:
    if covariate.column or not covariate.match:
        return column_of(rows, covariate.column or covariate.name)
    found = [key for key in rows.columns if re.search(covariate.match, key, re.IGNORECASE)]
    if len(found) != 1:
        raise CohortlockError(
            f"The pattern for {covariate.name!r} must match one key, and matches {listed(found) or 'none'}. "
            f'Keys found: {listed(rows.columns, 60)}. Settle it with "study.clinical.{covariate.name}.column=KEY".'
        )
    return rows[found[0]]


def read_covariate(rows: pd.DataFrame, covariate: Covariate, study: Study) -> np.ndarray:
    """Floats with NaN for missing, or categories as text with "" for missing."""
    cells = covariate_cells(rows, covariate)
    categories = np.array(["" if plain(cell) in MISSING else plain(cell) for cell in cells], object)
    numeric = [bool(LOOKS_NUMERIC.fullmatch(cell)) for cell in categories if cell]
    if covariate.type == "category" or (covariate.type is None and 2 * sum(numeric) < max(len(numeric), 1)):
        return categories
    decimal = study.samples.decimal or decimal_mark(filter(LOOKS_NUMERIC.fullmatch, cells))
    if decimal is None and cells.str.contains("[.,]").any():  # 1.234 or 1,234: the other columns may tell
        decimal = decimal_mark(filter(LOOKS_NUMERIC.fullmatch, rows.to_numpy().ravel()))
    return parse_numbers(
        pa.chunked_array([cells.tolist()], pa.string()),
        lambda i: f"{' or '.join(study.samples.files)}, sample {rows.index[i]!r}, numeric column {cells.name!r}",
        decimal,
    )
