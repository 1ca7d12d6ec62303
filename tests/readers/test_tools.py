"""Each tool's files: `init`, the outcome filled in, and `inspect` are enough."""

import re

import numpy as np
import pandas as pd
import pytest

from cohortlock.readers.tools import TOOLS

from drafts import drafted, inspected
from exporting import read_by_both
from lab import ROOT, command
from tool_files import SHEET, WRITERS


@pytest.mark.parametrize("write", WRITERS)
def test_a_tools_files_are_drafted_and_read(tmp_path, write):
    SHEET.to_csv(tmp_path / "samples.csv", index=False)
    written = write(tmp_path)
    study, said = drafted(tmp_path, "samples.csv", written.files, written.answer)
    assert (f"suggests {written.answer!r}" in said) == bool(written.answer)
    said, samples, omics = inspected(study)
    right = written.values.sort_index().sort_index(axis=1)
    pd.testing.assert_frame_equal(omics, right, check_dtype=False, check_names=False)
    assert list(samples.index) == list(right.columns)
    assert [note for note in (f"Omics ({written.scale})", *written.notes) if note not in said] == []
    np.testing.assert_allclose(read_by_both(study).data.values, right.T)
    assert f"| {written.tool} |" in (ROOT / "docs/own-study.md").read_text()


def test_every_tool_has_a_test(tmp_path):
    assert {tool.name for tool in TOOLS} <= {write(tmp_path).tool for write in WRITERS}


CASES = {  # the settings that the user is asked for; samples and features; one cell; and a part of what is said
    "cbioportal_comment_header": (["clinical=[age]"], (8, 12), None, "number, 34 to 67"),
    "fragpipe_blank_gene": (["omics.scale=intensity"], (8, 12), ("xx|PROT1|N1", 40272500), ""),
    "gct13_metadata_rows": ([], (8, 12), ("GENE1", 9.555), "2 rows that describe"),
    "geo_carriage_return_in_cell": ([], (8, 12), None, "34 to 67; 0 missing"),
    "htseq_old_summary_rows": ([], (8, 12), None, "least 7,461"),
    "linear_intensities": (["omics.scale=intensity"], (40, 15), ("MET1", 1394.06), ""),
    "long_qvalue_as_measurement": (["omics.value=PG.MaxLFQ", "omics.scale=intensity"], (8, 12), ("PROT1", 276696), ""),
    "maxquant_decoys_kept": (["omics.scale=intensity"], (8, 10), None, "2 decoys and contaminants"),
    "maxquant_guessed_as_counts": (["omics.scale=intensity"], (8, 10), None, ""),
    "maxquant_prefixed_names": (["omics.scale=intensity"], (8, 10), ("PROT1", 25525000), ""),
    "maxquant_row_number_as_feature": (["omics.scale=intensity"], (8, 10), ("PROT1", 25525000), ""),
    "maxquant_zeros_as_values": (["omics.scale=intensity"], (8, 10), None, "18.75% of the values are missing"),
    "no_id_column": ([], (8, 11), None, "look like measurements"),
    "olink_sample_type_ignored": ([], (8, 6), None, "3 control samples"),
    "olink_wide_xlsx": ([], (8, 6), ("PROT1", 5.777), ""),
    "per_sample_htseq": ([], (8, 12), ("GENE1", 396), ""),
    "per_sample_star": (["omics.value=reverse"], (8, 12), ("GENE1", 396), ""),
    "repeated_ids_in_sample_table": ([], (8, 12), None, "34 to 67; 0 missing"),
    "samples_without_omics": ([], (7, 12), None, "no omics: 'S8'"),
    "sdrf_age_with_unit": ([], (8, 12), None, "age: number, 34 to 67"),
    "somascan_adat": (["omics.scale=intensity"], (8, 6), ("90000-1", 1250.4), ""),
    "tcga_not_available_category": ([], (8, 12), None, "i (3), ii (3); 2 missing"),
    "tpm_as_counts": (["omics.scale=tpm"], (8, 20), None, ""),
    "unnamed_id_column": ([], (8, 12), ("GENE1", 396), ""),
    "wide_annotation_as_features": ([], (8, 12), None, "'Index', 'QC Deviation Inc Ctrl', 'Plate ID'"),
    "workbook_several_sheets": (["samples.sheet=Samples", "omics.sheet=Data"], (8, 12), ("GENE1", 396), ""),
}


@pytest.mark.parametrize("name", CASES)
def test_a_reported_case(shared, tmp_path, name):
    settings, shape, cell, words = CASES[name]
    study = f"study={shared / 'data/cases' / name / 'study.yaml'}"
    if settings and name != "cbioportal_comment_header":
        assert re.split("[.=]", settings[0])[1] in command("inspect", study, fails=True)
    said = command("inspect", study, f"out={tmp_path}", *(f"study.{setting}" for setting in settings))
    omics = pd.read_csv(tmp_path / "omics.csv", index_col=0)
    assert omics.T.shape == shape
    assert cell is None or omics.loc[cell[0]].iloc[0] == cell[1]
    assert words in said
    assert "Near-duplicate" not in said or name.startswith("maxquant")
