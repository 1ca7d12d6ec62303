"""A cohort as two tables, exactly as it was read."""

import pandas as pd

from cohortlock.publish.predictions import csv_text, spreadsheet_text
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.respelling import covariate_column
from cohortlock.readers.samples import column_of
from cohortlock.readers.study import Study


def as_read(cohort: Cohort, study: Study) -> dict[str, bytes]:
    """By file name. A missing value is an empty cell."""
    return {"samples.csv": _samples(cohort, study).encode(), "omics.csv": _omics(cohort).encode()}


def _samples(cohort: Cohort, study: Study) -> str:
    """The id, the outcome, the covariates as the models get them, then the other columns as text."""
    rows = cohort.rows
    columns = [column_of(rows, name) for name in (study.samples.id_column, study.outcome.column)]
    shown = [column.name for column in columns] + [covariate_column(rows, each) for each in study.clinical]
    columns += [pd.Series(values, rows.index, name=name) for name, values in cohort.data.covariates.items()]
    table = pd.concat([*columns, rows.drop(columns=shown)], axis=1).astype(object)
    return csv_text([list(table.columns), *table.fillna("").to_numpy().tolist()])


def _omics(cohort: Cohort) -> str:
    names = [[spreadsheet_text(name) for name in own] for own in (cohort.data.features, cohort.ids)]
    return str(pd.DataFrame(cohort.data.values.T, *names).to_csv(index_label="feature", float_format="%.15g"))
