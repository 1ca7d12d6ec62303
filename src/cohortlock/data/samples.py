"""The sample table: which rows make up a cohort, and their labels and covariates."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa

from cohortlock.data.numbers import decimal_mark, parse_numbers
from cohortlock.data.respelling import covariate_column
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


def in_neither_cohort(rows: pd.DataFrame, study: Study) -> np.ndarray:
    if not (split := study.cohorts):
        return np.zeros(len(rows), bool)
    return ~rows_in(rows, split.column, (split.development, split.external)).to_numpy()


def visits_of(rows: pd.DataFrame, study: Study, role: Role, log: Log = lambda *step: None) -> pd.DataFrame:
    """The cohort's rows that pass `samples.keep`, each subject's earliest first."""
    if split := study.cohorts:
        named = split.development if role == "development" else split.external
        inside = rows_in(rows, split.column, (named,))
        if not inside.any():
            found = listed(sorted(set(column_of(rows, split.column))))
            raise CohortlockError(f"No sample has {split.column!r} equal to {named!r}. Found: {found}.")
        strays = int(in_neither_cohort(rows, study).sum())
        rows = rows[inside]
        log("Rows in the sample table", len(rows) + strays)
        if strays:
            log(f"Less those in neither cohort, by {split.column}", len(rows))
    else:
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
        dates = cells.where(~rows_in(rows, name, ("", *study.samples.missing))).str.replace("[-/., ]+", "-", regex=True)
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


def first_visits(visits: pd.DataFrame, study: Study) -> pd.DataFrame:
    """One row for each subject."""
    subjects = subjects_of(visits, study)
    order = pd.DataFrame({i: column_of(visits, name) for i, name in enumerate(study.samples.first_by)})
    tied = order.reindex(visits.index).assign(subject=subjects).duplicated(keep=False) & ~subjects.duplicated()
    if tied.any():
        raise CohortlockError(
            f"The subjects {listed(subjects[tied])} have more than one sample. Say which is the baseline, "
            "with `samples.keep` or with `samples.first_by` columns that tell them apart."
        )
    return visits[~subjects.duplicated()]


def outcome_recorded(rows: pd.DataFrame, study: Study) -> pd.Series:
    """Whether each row has an outcome at all, without telling which."""
    outcome = study.outcome
    labels = {plain(outcome.positive), plain(outcome.negative)}
    blanks = tuple(text for text in ("", *study.samples.missing) if plain(text) not in labels)
    return ~rows_in(rows, outcome.column, blanks)


def baseline_of(visits: pd.DataFrame, study: Study, log: Log = lambda *step: None) -> pd.DataFrame:
    """One row for each subject with a known outcome, in order of sample id."""
    rows = first_visits(visits, study)
    log("One baseline sample per subject", len(rows))
    outcome = study.outcome
    known = rows_in(rows, outcome.column, (outcome.positive, outcome.negative))
    if (unknown := ~known & outcome_recorded(rows, study)).any():
        raise CohortlockError(
            f"{outcome.column!r} is {listed(sorted(set(column_of(rows, outcome.column)[unknown])))} for "
            f"{listed(rows.index[unknown], 3)}: neither {outcome.positive!r} nor {outcome.negative!r}. "
            "Correct the label, respell it under `values`, or leave such samples out with `samples.keep`."
        )
    log("With a known outcome", int(known.sum()))
    return rows[known].sort_index()


def labels_of(rows: pd.DataFrame, study: Study) -> np.ndarray:
    return rows_in(rows, study.outcome.column, (study.outcome.positive,)).to_numpy(int)


def is_missing(values: np.ndarray) -> np.ndarray:
    return values == "" if values.dtype == object else np.isnan(values)


def read_covariate(rows: pd.DataFrame, covariate: Covariate, study: Study) -> np.ndarray:
    """Floats with NaN for missing, or categories as text with "" for missing."""
    cells = column_of(rows, covariate_column(rows, covariate))
    missing = {plain(text) for text in study.samples.missing}
    categories = np.array(["" if plain(cell) in missing else plain(cell) for cell in cells], object)
    numeric = [bool(LOOKS_NUMERIC.fullmatch(cell)) for cell in categories if cell]
    if covariate.type == "category" or (covariate.type is None and 2 * sum(numeric) < max(len(numeric), 1)):
        return categories
    decimal = study.samples.decimal or decimal_mark(filter(LOOKS_NUMERIC.fullmatch, cells))
    if decimal is None and cells.str.contains("[.,]").any():  # 1.234 or 1,234: the other columns may tell
        decimal = decimal_mark(filter(LOOKS_NUMERIC.fullmatch, rows.to_numpy().ravel()))
    return parse_numbers(
        pa.chunked_array([cells.where(categories != "", "").tolist()], pa.string()),
        lambda i: f"{' or '.join(study.samples.files)}, sample {rows.index[i]!r}, numeric column {cells.name!r}",
        decimal,
    )
