"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from cohortlock.errors import CohortlockError
from cohortlock.readers import join as join_module
from cohortlock.readers import measurements as measurements_module
from cohortlock.readers import text as text_module
from cohortlock.readers.layouts.series_matrix import read_series_matrix
from cohortlock.readers.numbers import parse_numbers
from cohortlock.readers.study import Omics, Outcome, Samples, Study
from cohortlock.readers.table import Table
from cohortlock.readers.text import Text, as_buffer, read_text

from exporting import read_by_both
from lab import command, digest_of, source_of

SAMPLES = [["id", "status", "age", "sex"], ["007", "Good", "61.5", "F"], ["NA", "None", "47", "M"]]
SAMPLES += [["s#3", "Good", "", "M"], ["o'4", "None", "52.25", "NA"]]
MATRIX = [["gene", "Length", "o'4", "007", "NA", "s#3"], ["NA", "900", "1", "2000", "3", "4.5"]]
MATRIX += [["A[1]:x", "800", "50", "60", "0", "80"]]
WIDE = [list(column) for column in zip(*[row[:1] + row[2:] for row in MATRIX], strict=True)]
LONG = [["SampleID", "Assay", "NPX"]] + [
    [row[0], gene, cell] for row in WIDE[1:] for gene, cell in zip(WIDE[0][1:], row[1:], strict=True)
]
OMICS = {"features_by_samples": MATRIX, "samples_by_features": WIDE, "long": LONG}


def text_of(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def binary(rows, method, **options):
    buffer = io.BytesIO()
    getattr(pd.DataFrame(rows[1:], columns=rows[0]), method)(buffer, **options)
    return buffer.getvalue()


def each_cell(rows, change):
    return [[change(cell) for cell in row] for row in rows]


FORMS = {
    "plain.csv": text_of,
    "tabs.tsv": lambda rows: text_of(rows, delimiter="\t"),
    "zipped.csv.gz": lambda rows: gzip.compress(text_of(rows).encode()),
    "decimal commas.csv": lambda rows: text_of(each_cell(rows, lambda cell: cell.replace(".", ",")), delimiter=";"),
    "thousands.csv": lambda rows: text_of(each_cell(rows, lambda cell: cell.replace("2000", "2,000"))),
    "windows.csv": lambda rows: text_of(rows, lineterminator="\r\n").encode("utf-8-sig"),
    "unicode text.txt": lambda rows: text_of(rows, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "legacy.csv": lambda rows: ("R\u00e9sum\u00e9 of the data\n" + text_of(rows)).encode("cp1252"),
    "old mac.csv": lambda rows: text_of(rows, lineterminator="\r"),
    "title.csv": lambda rows: text_of([["Export, v2"] + [""] * (len(rows[0]) - 1), [], *rows]),
    "empty rows.csv": lambda rows: text_of([*rows[:2], [""] * len(rows[0]), [], *rows[2:], [""] * len(rows[0])]),
    "empty columns.csv": lambda rows: text_of([[*row, "", ""] for row in rows]),
    "spaces.csv": lambda rows: text_of(each_cell(rows, lambda cell: f" {cell} ")),
    "typed.csv": lambda rows: text_of(rows).replace(",", ", "),
    "quoted.csv": lambda rows: text_of(rows, quoting=csv.QUOTE_ALL),
    "shuffled.csv": lambda rows: text_of([rows[0], *rows[:0:-1]]),
    "capitals.csv": lambda rows: text_of(
        each_cell(rows, lambda c: c.upper() if c in ("id", "status", "Good", "Assay") else c)
    ),
    "book.xlsx": lambda rows: binary(rows, "to_excel", index=False, startrow=2),
    "table.parquet": lambda rows: binary(rows, "to_parquet"),
}


def write_study(folder, samples=SAMPLES, omics=MATRIX, form="plain.csv", layout="features_by_samples", **keys):
    for name, rows in (("s " + form, samples), ("o " + form, omics)):
        content = rows if isinstance(rows, str) else FORMS[form](rows)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    study = {
        "name": "tiny",
        "samples": {"files": ["s " + form], "id": "id"} | keys.pop("sample_keys", {}),
        "omics": {"files": ["o " + form], "layout": layout, "scale": "counts"} | keys.pop("omics_keys", {}),
        "outcome": {"column": "status", "positive": "Good", "negative": "None"},
        "clinical": ["age", "sex"],
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study | keys))
    return folder / "study.yaml"


def read(folder, *args, **keys):
    return read_by_both(write_study(folder, *args, **keys))


def changed(rows, row, column, cell):
    rows = [list(each) for each in rows]
    rows[row][column] = cell
    return rows


@pytest.mark.parametrize("layout", OMICS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(tmp_path, form, layout):
    cohort = read(tmp_path, SAMPLES, OMICS[layout], form, layout)
    assert (cohort.ids, cohort.data.features) == (["007", "NA", "o'4", "s#3"], ["A[1]:x", "NA"])
    assert cohort.labels.tolist() == [1, 0, 0, 1]
    assert cohort.data.values.tolist() == [[60, 2000], [0, 3], [50, 1], [80, 4.5]]
    np.testing.assert_equal(
        cohort.data.covariates, {"age": [61.5, 47, 52.25, np.nan], "sex": np.array(["f", "m", "", "m"], object)}
    )


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"samples": changed(SAMPLES, 1, 2, "<5")}, "sample '007', numeric column 'age': '<5' is not a number"),
        ({"samples": changed(SAMPLES, 1, 2, "-")}, "'-' is not a number"),
        ({"samples": changed(SAMPLES, 1, 1, "Moderate")}, "'Moderate' for '007': neither"),
        ({"samples": changed(SAMPLES, 1, 1, "None")}, "needs at least two of each"),
        ({"samples": changed(SAMPLES, 1, 0, "NA")}, "repeats the ids 'NA'"),
        (
            {"samples": changed(SAMPLES, 0, 3, "gender")},
            "no column 'sex'. Its columns: 'id', 'status', 'age', 'gender'",
        ),
        ({"samples": changed(SAMPLES, 1, 0, "008")}, "no values for the samples '008'"),
        ({"sample_keys": {"subject": "status"}}, "more than one sample"),
        ({"sample_keys": {"keep": {"sex": ["X"]}}}, "No development sample is left"),
        ({"omics": changed(MATRIX, 1, 2, "-1")}, "feature 'NA', sample \"o'4\": the count is negative"),
        ({"omics": changed(MATRIX, 1, 2, "")}, "no count is given"),
        ({"omics": changed(MATRIX, 1, 2, "inf")}, "'inf' is not a number"),
        ({"omics": changed(MATRIX, 1, 4, "0")}, "'NA' have no reads"),
        ({"omics": changed(changed(MATRIX, 1, 5, "4"), 1, 3, "2,000")}, "'2,000' is ambiguous"),
        ({"omics": changed(changed(MATRIX, 1, 5, "4"), 1, 3, "2.125")}, "2.125 are ambiguous"),
        ({"omics": [MATRIX[0], ["a", "1", "1.5", "9.1", "3.3", "12.7"]]}, "they look logged"),
        ({"omics": [row[2:] for row in MATRIX]}, "no column of feature names"),
        ({"omics": [*MATRIX, MATRIX[1]]}, "features 'NA' occur more than once"),
        ({"omics": text_of(MATRIX)[:-6]}, "may be cut short"),
        ({"omics": ""}, "does not start with a header"),
        ({"omics": "\0\1\2"}, "is not text"),
        (
            {"omics": changed(WIDE, 0, 2, "Status"), "layout": "samples_by_features"}
            | {"omics_keys": {"features": {"first": "NA", "last": "Status"}}},
            "is among the features",
        ),
        ({"sample_keys": {"time": "sex"}, "clinical": []}, "numeric column 'sex'"),
        ({"clinical": ["status"]}, "cannot be a covariate"),
        ({"typo": 1}, "unknown key 'typo'"),
        ({"omics_keys": {"scale": "fpkm"}}, "omics.scale: Input should be 'counts', 'tpm', "),
    ],
)
def test_a_bad_input_is_named_and_nothing_is_written(tmp_path, inputs, message):
    assert message in command(
        "run", f"study={write_study(tmp_path, **inputs)}", f"workdir={tmp_path / 'work'}", fails=True
    )
    assert not (tmp_path / "work").exists()


@pytest.mark.parametrize("form", ["zipped.csv.gz", "book.xlsx", "table.parquet"])
def test_a_truncated_container_is_refused(tmp_path, form):
    path = write_study(tmp_path, form=form)
    (tmp_path / f"o {form}").write_bytes((tmp_path / f"o {form}").read_bytes()[:-12])
    with pytest.raises(CohortlockError, match="cut short"):
        source_of(path).cohort("development")


@pytest.mark.parametrize(
    ("module", "limit"),
    [(text_module, "MAX_BYTES"), (measurements_module, "MAX_SAMPLES"), (join_module, "MAX_FEATURES")],
)
def test_size_limits(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(CohortlockError, match="limit"):
        read(tmp_path)


def test_files_may_split_the_features_or_the_samples(tmp_path):
    clean = digest_of(read(tmp_path))
    by_feature = [MATRIX[:2], MATRIX[::2]]
    by_sample = [[row[:4] for row in MATRIX], [row[:1] + row[4:] for row in MATRIX]]
    for first, second in (by_feature, by_sample):
        (tmp_path / "more.csv").write_text(text_of(second))
        assert digest_of(read(tmp_path, omics=first, omics_keys={"files": ["o plain.csv", "more.csv"]})) == clean


def test_an_assay_of_other_samples_is_not_a_feature(tmp_path):
    cohort = read(tmp_path, omics=[*LONG, ["external", "theirs", "not a number"]], layout="long")
    assert cohort.data.features == ["A[1]:x", "NA"]


def test_a_slip_in_one_rows_feature_is_named(tmp_path):
    cohort = read(tmp_path, omics=changed(LONG, 2, 1, "a[1]:X"), layout="long")
    assert "'a[1]:X', 'A[1]:x' of o plain.csv are spelled almost alike" in cohort.omics.notes[0]


def test_one_sample_under_an_empty_corner(tmp_path):
    assert source_of(write_study(tmp_path, omics=",007\nA,5\nB,6\n")).measurements(["007"], []).values.tolist() == [
        [5, 6]
    ]


def test_summary_rows_dates_and_repeats(tmp_path):
    rows = [*MATRIX, ["__no_feature", "", *"9999"], ["2-Sep", "1", *"1111"], ["2-Sep", "1", *"3333"]]
    assert read(tmp_path, omics=rows, omics_keys={"repeats": "mean"}).data.values[:, 0].tolist() == [2] * 4
    cohort = read(tmp_path, omics=rows, omics_keys={"repeats": "sum"})
    assert (cohort.data.features, cohort.data.values[0, 0]) == (["2-Sep", "A[1]:x", "NA"], 4)
    said = command("inspect", f"study={tmp_path / 'study.yaml'}")
    assert "'2-Sep' look like dates" in said
    assert "1 summary rows" in said


def test_names_that_r_rewrote_and_its_short_header(tmp_path):
    clean = read(tmp_path)
    cohort = read(tmp_path, omics='"o.4" "X007" "NA." "s.3"\n"NA" 1 2000 3 4.5\n"A[1]:x" 50 60 0 80\n')
    assert digest_of(cohort) == digest_of(clean)
    assert "4 sample names were matched" in cohort.omics.notes[0]
    with pytest.raises(CohortlockError, match="no values for the samples 's#3', 's-3'"):
        read(tmp_path, [*SAMPLES, ["s-3", "Good", "1", "F"]], changed(MATRIX, 0, 5, "s.3"))


def test_a_row_number_column_is_not_the_feature(tmp_path):
    numbered = [[str(i or ""), *row] for i, row in enumerate(MATRIX)]
    assert read(tmp_path, omics=numbered).data.features == ["A[1]:x", "NA"]


def test_the_baseline_is_the_first_visit(tmp_path):
    visits = [["id", "status", "who", "visit"], ["007", "Good", "a", "Week 10"], ["NA", "Good", "a", "Week 2"]]
    keys = {"sample_keys": {"subject": "who", "first_by": "visit"}, "clinical": []}
    assert read(tmp_path, visits, **keys).ids == ["NA"]
    assert read(tmp_path, changed(changed(visits, 1, 3, "01.04.2024"), 2, 3, "25.03.2024"), **keys).ids == ["NA"]
    with pytest.raises(CohortlockError, match="YYYY-MM-DD"):
        read(tmp_path, changed(changed(visits, 1, 3, "01/02/2024"), 2, 3, "02/01/2024"), **keys)


def test_one_column_shows_what_anothers_points_mean(tmp_path):
    rows = [[*row, cell] for row, cell in zip(SAMPLES, ["cells", "118.790", "9.100", "950", "1.000"], strict=True)]
    rows = [[*row[:2], row[2].replace(".", ","), *row[3:]] for row in rows]
    assert read(tmp_path, rows, clinical=["cells"]).data.covariates["cells"].tolist() == [118790, 9100, 1000, 950]


def test_categories_and_columns_as_they_are_typed(tmp_path):
    typed = changed(changed(changed(SAMPLES, 2, 3, "Zu\u0308rich."), 3, 3, "Z\u00dcRICH"), 1, 2, "\u22121")
    cohort = read(tmp_path, typed, [row[::-1] for row in MATRIX])
    assert cohort.data.covariates["sex"].tolist() == ["f", "z\u00fcrich", "", "z\u00fcrich"]
    assert (cohort.data.covariates["age"][0], cohort.data.features) == (-1, ["A[1]:x", "NA"])


def test_study_file_labels_stay_text(tmp_path):
    path = write_study(tmp_path, each_cell(SAMPLES, lambda cell: {"Good": "yes", "None": "no"}.get(cell, cell)))
    path.write_text(path.read_text().replace("Good", "yes").replace("None", "no") + "title: ${oc.env:HOME}\n")
    assert source_of(path).cohort("development").labels.tolist() == [1, 0, 0, 1]
    assert source_of(path).study.title == "${oc.env:HOME}"
    path.write_text(path.read_text() + "name: again\n")
    with pytest.raises(CohortlockError, match="'name' is given twice"):
        source_of(path)


def text_in_memory(text):
    return Text(Path("x"), as_buffer(text), "utf-8")


def annotation_of(text):
    study = Study("s", Samples(("s",), "title"), Omics(("o",), "long", "counts"), Outcome("y", "1", "0"))
    return read_series_matrix(text, study).cells.to_dict("list")


def test_geo_cells_are_read_by_their_own_key():
    text = '!Series_note\t"one line longer"\n!Sample_title\t"a"\t"b"\n!Sample_characteristics_ch1\t"age: 5"\t"sex: F"\n'
    text += '!Sample_characteristics_ch1\t"sex: M"\t""\n!series_matrix_table_begin\n!series_matrix_table_end\n'
    assert annotation_of(text_in_memory(text)) == {"age": ["5", ""], "sex": ["M", "F"], "title": ["a", "b"]}
    assert annotation_of(text_in_memory(text.replace("\n", "\r"))) == annotation_of(text_in_memory(text))
    with pytest.raises(CohortlockError, match="not a whole"):
        annotation_of(text_in_memory(text[:-30]))


CELL = (
    st.text(st.sampled_from("abcXYZ019 _-#'\",;\t|\u00e9\u4e2d=<"), min_size=1, max_size=8).map(str.strip).filter(bool)
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.lists(CELL, min_size=3, max_size=3), min_size=1, max_size=8), st.sampled_from(",;\t"), st.booleans())
def test_any_table_reads_back(rows, delimiter, crlf):
    table = Table(
        text_in_memory(
            text_of([["id", "a", "b"], *rows], delimiter=delimiter, lineterminator="\r\n" if crlf else "\n")
        ),
        ["id"],
    )
    assert table.dialect.header == ["id", "a", "b"]
    assert [list(row) for row in zip(*table.texts([0, 1, 2]), strict=True)] == rows


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.floats(-1e7, 1e7), min_size=1, max_size=6),
    st.integers(0, 4),
    st.sampled_from([".", ".,", ",", ",.", ", "]),
)
def test_numbers_are_read_right_or_refused_as_ambiguous(values, digits, marks):
    cells = [
        f"{value:{',' * (len(marks) > 1)}.{digits}f}".translate(str.maketrans(".,", marks.ljust(2))) for value in values
    ]
    declared = "point" if marks[0] == "." else "comma"
    right = [float(f"{value:.{digits}f}") for value in values]
    assert parse_numbers(pa.chunked_array([cells]), str, declared).values.tolist() == right
    try:
        found = parse_numbers(pa.chunked_array([cells]), str).values.tolist()
    except CohortlockError as error:
        assert "ambiguous" in str(error)
    else:
        assert found == right or (marks, digits) == (",.", 0)  # 1.234 alone is a decimal; counts are checked for it


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(
        st.dictionaries(st.sampled_from(["age", "sex", "rf status"]), st.sampled_from(["1", "a: b", "None"])),
        min_size=1,
    )
)
def test_any_ragged_series_matrix_reads_back(samples):
    cells = [[f"{key}: {value}" for key, value in sample.items()] + [""] * 3 for sample in samples]
    rows = [["!Sample_title", *map(str, range(len(samples)))]]
    rows += [["!Sample_characteristics_ch1", *(each[i] for each in cells)] for i in range(3)]
    found = annotation_of(
        text_in_memory(text_of([*rows, ["!series_matrix_table_begin"], ["!series_matrix_table_end"]], delimiter="\t")),
    )
    assert [{key: v[i] for key, v in found.items() if v[i] and key != "title"} for i in range(len(samples))] == samples


@pytest.mark.parametrize("name", ["GSE130970", "GSE99709", "GSE14520-GPL571"])
def test_geo_matches_geoquery(shared, name):
    found = annotation_of(read_text(shared / f"data/formats/geo/{name}_series_matrix.txt.gz"))
    right = pd.read_csv(shared / f"reference/geoquery_{name}.csv", dtype=str, keep_default_na=False)
    for column, cells in right.items():
        assert [cell or "NA" for cell in found[column.removesuffix(":ch1")]] == cells.tolist()


def omics_of(folder, path, ids, **keys):
    study = write_study(folder, omics_keys={"files": [str(path)], "scale": "continuous"} | keys)
    return source_of(study).measurements(ids, ids)


def test_a_spreadsheet_saved_series_and_an_expression_table(shared, tmp_path):
    found = annotation_of(read_text(shared / "data/formats/geo/GSE157103_series_matrix.txt.gz"))
    assert len(found["title"]) == 126
    assert set(found["cell type"]) == {"leukocyte"}
    path = shared / "data/formats/geo/GSE14520-GPL571_series_matrix.txt.gz"
    right = pd.read_csv(path, sep="\t", comment="!", index_col=0).sort_index()
    block = omics_of(tmp_path, path, list(right), layout="geo_series_matrix")
    np.testing.assert_allclose(block.values, right.T)


def test_featurecounts_bam_paths(shared, tmp_path):
    path, ids = shared / "data/formats/featurecounts/featureCounts.txt.gz", ["HBR_1", "UHR_3"]
    right = pd.read_csv(path, sep="\t", comment="#", index_col=0).sort_index()
    np.testing.assert_array_equal(omics_of(tmp_path, path, ids).values, right.iloc[:, [5, 10]].T)


@pytest.mark.parametrize(
    ("name", "sep", "ids"),
    [
        ("npx_data1", ",", ["A1", "B2"]),
        ("npx_data_v3", ";", ["S01", "S02"]),
        ("Example_NPX_Data_3K", ";", ["S01", "S02"]),
    ],
)
def test_olink_exports(shared, tmp_path, name, sep, ids):
    path = shared / f"data/formats/olink/{name}.csv.gz"
    rows = pd.read_csv(path, sep=sep).query("SampleID in @ids")
    apart, averaged = (omics_of(tmp_path, path, ids, layout="long", **rule) for rule in ({}, {"repeats": "mean"}))
    assert len(apart.features) == rows["OlinkID"].nunique()
    assert apart.notes[0].startswith("2 control samples")
    np.testing.assert_allclose(averaged.values, rows.groupby(["SampleID", "Assay"])["NPX"].mean().unstack())


def test_atrpred_as_r_wrote_it(shared):
    path, saved = shared / "data/atrpred/study.yaml", str(shared / "data/formats/atrpred_r_write_table.txt")
    cohort = read_by_both(path, **{"samples.files": saved, "omics.files": saved})
    assert digest_of(cohort) == digest_of(source_of(path).cohort("development"))


@pytest.mark.parametrize("name", ["tb", "gisby", "atrpred", "altra-standin"])
def test_analysis_py_reads_each_shared_study_as_we_do(shared, name):
    cohort = read_by_both(shared / "data" / name / "study.yaml", "external" if name == "tb" else "development")
    assert len(cohort.ids) >= 40
