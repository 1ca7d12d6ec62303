"""Statements that read one cohort's measurements, in each layout."""

from collections.abc import Iterator

from cohortlock.publish.script.file_code import portable_names, table_of, text_of
from cohortlock.publish.script.source_text import INDENT, call, statement
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.layouts.block import Reading
from cohortlock.readers.source import Source


def omics_statements(source: Source, cohort: Cohort) -> Iterator[str]:
    """From the omics files to `omics`: this cohort's samples x features."""
    omics = source.study.omics
    readings = cohort.omics.readings
    one_block = len(readings) == 1 and not omics.repeats and readings[0].layout not in ("long", "per_sample")
    names = "table.index"
    if cohort.omics.renamed and readings[0].layout != "per_sample":
        yield statement("sample_of = {sample: sample for sample in table.index} | ", cohort.omics.renamed)
        names = "sample_of"
    if not one_block:
        yield "cells = []"
    if readings[0].layout == "per_sample":
        yield from _one_file_each(readings, source, cohort)
        readings = ()
    for reading in readings:
        if reading.layout == "long":
            yield from _long_file(reading, source, names)
            continue
        if reading.layout == "samples_by_features":
            yield from _sample_rows(reading, source, names)
        else:
            yield from _feature_rows(reading, source, cohort, names)
        if cohort.omics.renamed:
            yield "omics = omics.rename(index=sample_of)"
        if omics.scale == "intensity":
            yield "omics = omics.where(omics != 0)  # not measured"
        if not one_block:
            yield "cells.append(as_cells(omics))"
    if not one_block:
        yield f"omics = one_matrix(cells, {omics.repeats or 'mean'!r})"


def _decimal(reading: Reading) -> str:
    return "," if reading.decimal == "comma" else "."


def _without_marked(reading: Reading, variable: str) -> Iterator[str]:
    for position, cells in reading.dropped:
        yield statement(f"{variable} = {variable}[~{variable}.iloc[:, {position}].isin(", list(cells), ")]")


def _as_numbers(reading: Reading, source: Source) -> str:
    """The statement that turns `rows['value']` from text to numbers."""
    unmeasured = ".replace(0, np.nan)" if source.study.omics.scale == "intensity" else ""
    return f"rows['value'] = rows['value'].map(number, decimal={_decimal(reading)!r}){unmeasured}"


def _one_file_each(readings: tuple[Reading, ...], source: Source, cohort: Cohort) -> Iterator[str]:
    """One loop for all the files that the same statements read."""
    names = portable_names(source)
    loops: dict[tuple[str, ...], dict[str, str]] = {}
    for reading in readings:
        dialect = reading.form.dialect
        assert dialect is not None and reading.owner is not None
        body = (
            *text_of(reading.form, "folder / file"),
            f"rows = read_rows(text, {dialect.delimiter!r}, {dialect.body_line}, width={len(dialect.header)})",
            f"rows = rows[[{reading.feature}, {reading.values[0]}]].set_axis(['feature', 'value'], axis=1)",
            statement("rows = rows[~rows['feature'].isin(", list(reading.left_out), ")]"),
            _as_numbers(reading, source),
            "cells.append(rows.assign(sample=sample))",
        )
        loops.setdefault(body, {})[names[reading.form.path]] = cohort.omics.renamed.get(reading.owner, reading.owner)
    for statements, owners in loops.items():
        yield statement("for file, sample in ", owners, ".items():")
        yield from (INDENT + line for line in statements)


def _feature_rows(reading: Reading, source: Source, cohort: Cohort, names: str) -> Iterator[str]:
    form = reading.form
    dialect = form.dialect
    assert dialect is not None and reading.feature is not None
    feature = dialect.header[reading.feature]
    samples = [dialect.header[position] for position in reading.values]
    distinct = len(set(dialect.header)) == len(dialect.header)
    plain_file = form.encoding == "ascii" and form.sheet is None and form.path.suffix in (".csv", ".tsv", ".txt", ".gz")
    complete = sorted(samples) == cohort.ids and not cohort.data.gaps.size and not reading.dropped
    drop = [statement("omics = omics.drop(columns=", list(reading.left_out), ", errors='ignore')")] * bool(
        reading.left_out
    )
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
        yield from drop
    else:
        yield from table_of(form, source, "omics")
        yield from _without_marked(reading, "omics")
        yield f"omics = omics.set_index(omics.iloc[:, {reading.feature}]).T"
        yield from drop
        yield f"omics = omics[omics.index.isin({names})].map(number, decimal={_decimal(reading)!r})"


def _sample_rows(reading: Reading, source: Source, names: str) -> Iterator[str]:
    yield from table_of(reading.form, source, "omics")
    yield from _without_marked(reading, "omics")
    yield f"omics = omics.set_index(omics.iloc[:, {reading.sample}])"
    span = range(reading.values[0], reading.values[-1] + 1)
    columns = f"{span.start}:{span.stop}"
    if skipped := sorted(set(span) - set(reading.values)):
        columns = f"[column for column in range({span.start}, {span.stop}) if column not in {skipped}]"
    yield f"omics = omics[omics.index.isin({names})].iloc[:, {columns}]"
    yield f"omics = omics.map(number, decimal={_decimal(reading)!r})"
    if reading.names:
        yield statement("omics.columns = ", list(reading.names))


def _long_file(reading: Reading, source: Source, names: str) -> Iterator[str]:
    yield from table_of(reading.form, source, "rows")
    yield from _without_marked(reading, "rows")
    roles = {"sample": reading.sample, "feature": reading.feature, "value": reading.values[0]}
    if reading.several_assays:
        roles["assay"] = reading.assay
    yield f"rows = rows.iloc[:, {list(roles.values())}].set_axis({list(roles)}, axis=1)"
    yield f"rows = rows[rows['sample'].isin({names})]"
    if names == "sample_of":
        yield "rows['sample'] = rows['sample'].map(sample_of)"
    if reading.left_out:
        yield statement("rows = rows[~rows['feature'].isin(", list(reading.left_out), ")]  # not features")
    if reading.several_assays:
        yield statement("on_several_panels = rows['feature'].isin(", list(reading.several_assays), ")")
        yield "rows.loc[on_several_panels, 'feature'] += ' (' + rows['assay'] + ')'"
    yield _as_numbers(reading, source)
    if reading.repeats == "same":
        yield "rows = rows.drop_duplicates()"
    if reading.repeats == "sum":
        yield "rows = rows.groupby(['sample', 'feature'], as_index=False)['value'].sum(min_count=1)"
    yield "cells.append(rows)"
