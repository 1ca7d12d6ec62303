"""Statements that read one cohort's measurements, in each layout."""

from collections.abc import Iterator

from cohortlock.publish.script.file_code import portable_names, table_of
from cohortlock.publish.script.source_text import call, statement
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.layouts.block import Reading
from cohortlock.readers.source import Source


def omics_statements(source: Source, cohort: Cohort) -> Iterator[str]:
    """From the omics files to `omics`: this cohort's samples x features."""
    omics = source.study.omics
    readings = cohort.omics.readings
    one_block = len(readings) == 1 and not omics.repeats and omics.layout != "long"
    names = "table.index"
    if cohort.omics.renamed:
        yield statement("sample_of = {sample: sample for sample in table.index} | ", cohort.omics.renamed)
        names = "sample_of"
    if not one_block:
        yield "cells = []"
    for reading in readings:
        if omics.layout == "long":
            yield from _long_file(reading, source, names)
            continue
        if omics.layout == "samples_by_features":
            yield from _sample_rows(reading, source, names)
        else:
            yield from _feature_rows(reading, source, cohort, names)
        if cohort.omics.renamed:
            yield "omics = omics.rename(index=sample_of)"
        if not one_block:
            yield "cells.append(as_cells(omics))"
    if not one_block:
        yield f"omics = one_matrix(cells, {omics.repeats or 'mean'!r})"


def _decimal(reading: Reading) -> str:
    return "," if reading.decimal == "comma" else "."


def _feature_rows(reading: Reading, source: Source, cohort: Cohort, names: str) -> Iterator[str]:
    form = reading.form
    dialect = form.dialect
    assert dialect is not None and reading.feature is not None
    feature = dialect.header[reading.feature]
    samples = [dialect.header[position] for position in reading.values]
    distinct = len(set(dialect.header)) == len(dialect.header)
    plain_file = form.encoding == "ascii" and form.sheet is None and form.path.suffix in (".csv", ".tsv", ".txt", ".gz")
    complete = sorted(samples) == cohort.ids and not cohort.data.gaps.size
    if reading.clean and dialect.tidy and feature and distinct and plain_file and complete:
        yield f"path = folder / {portable_names(source)[form.path]!r}"
        options = [
            f"sep={dialect.delimiter!r}",
            f"usecols=[{feature!r}, *table.index]",
            f"dtype={{{feature!r}: str}}",
            "na_filter=False",
            f"skipinitialspace={dialect.delimiter != ' '}",
        ]
        if dialect.header_line:
            options.append(f"skiprows={dialect.header_line}")
        if reading.decimal == "comma":
            options.append("decimal=','")
        yield call("omics = pd.read_csv", "path", *options)
        yield f"omics = omics.set_index({feature!r}).rename(index=str.strip).T"
    else:
        yield from table_of(form, source, "omics")
        yield f"omics = omics.set_index(omics.iloc[:, {reading.feature}]).T"
        yield f"omics = omics[omics.index.isin({names})].map(number, decimal={_decimal(reading)!r})"
    if reading.left_out:
        yield statement("omics = omics.drop(columns=", list(reading.left_out), ", errors='ignore')")


def _sample_rows(reading: Reading, source: Source, names: str) -> Iterator[str]:
    yield from table_of(reading.form, source, "omics")
    yield f"omics = omics.set_index(omics.iloc[:, {reading.sample}])"
    span = range(reading.values[0], reading.values[-1] + 1)
    columns = f"{span.start}:{span.stop}"
    if skipped := sorted(set(span) - set(reading.values)):
        columns = f"[column for column in range({span.start}, {span.stop}) if column not in {skipped}]"
    yield f"omics = omics[omics.index.isin({names})].iloc[:, {columns}]"
    yield f"omics = omics.map(number, decimal={_decimal(reading)!r})"


def _long_file(reading: Reading, source: Source, names: str) -> Iterator[str]:
    yield from table_of(reading.form, source, "rows")
    roles = {"sample": reading.sample, "feature": reading.feature, "value": reading.values[0]}
    if reading.several_assays:
        roles["assay"] = reading.assay
    yield f"rows = rows.iloc[:, {list(roles.values())}].set_axis({list(roles)}, axis=1)"
    yield f"rows = rows[rows['sample'].isin({names})]"
    if names == "sample_of":
        yield "rows['sample'] = rows['sample'].map(sample_of)"
    if reading.left_out:
        yield statement("rows = rows[~rows['feature'].isin(", list(reading.left_out), ")]  # controls")
    if reading.several_assays:
        yield statement("on_several_panels = rows['feature'].isin(", list(reading.several_assays), ")")
        yield "rows.loc[on_several_panels, 'feature'] += ' (' + rows['assay'] + ')'"
    yield f"cells.append(rows.assign(value=rows['value'].map(number, decimal={_decimal(reading)!r})))"
