"""Sample sheets, decorated names and wide tables as they come."""

import numpy as np
import pandas as pd
import pytest

from cohortlock.errors import CohortlockError
from cohortlock.readers.ids import match_decorated

from drafts import drafted, inspected
from exporting import read_by_both
from lab import command
from tool_files import COUNTS, IDS, NPX, SHEET, anndata_file, htseq, salmon, tsv

AGES = SHEET.set_index("sample")["age"].sort_index().tolist()


def study_of(folder, sheet=SHEET, omics=COUNTS, index=False):
    sheet.to_csv(folder / "samples.csv", index=index)
    return drafted(folder, "samples.csv", tsv(omics, folder / "omics.tsv", index=True))[0]


def ages(study, **settings):
    return read_by_both(study, clinical="[age]", **settings).data.covariates["age"].tolist()


def test_ids_in_an_unnamed_column_or_beside_row_numbers(tmp_path):
    assert ages(study_of(tmp_path, SHEET.set_index("sample").rename_axis(None), index=True)) == AGES
    (tmp_path / "r").mkdir()
    SHEET.to_csv(tmp_path / "r/samples.csv")
    NPX.T[::-1].reset_index().to_csv(tmp_path / "r/wide.csv")
    assert 'id: "sample"' in drafted(tmp_path / "r", "samples.csv", "wide.csv")[0].read_text()


def events(**changes):
    baseline = SHEET.assign(event="baseline", group="NA", crp=1)
    return pd.concat([baseline, SHEET.assign(**{"event": "month 6", "age": "", "crp": 2} | changes)])


def test_redcap_events_are_joined(tmp_path):
    study = study_of(tmp_path, events())
    assert ages(study) == ages(study, **{"samples.keep.event": "baseline"}) == AGES
    assert ages(study, **{"samples.keep.event": "[baseline, month 6]"}) == AGES
    said, samples, _ = inspected(study, "study.clinical=[age, crp]", "study.samples.keep.event=month 6")
    assert (samples["age"].tolist(), set(samples["crp"])) == (AGES, {2})
    assert "'age' is blank in every row that `samples.keep` picks" in said
    assert "different values of 'crp'" in command("inspect", f"study={study}", "study.clinical=[crp]", fails=True)


def test_a_later_visit_never_fills_a_gap_in_the_baseline(tmp_path):
    rows = events(age=99).astype(object)
    rows.iloc[0, rows.columns.get_loc("age")] = ""
    np.testing.assert_equal(ages(study_of(tmp_path, rows), **{"samples.keep.event": "baseline"}), [np.nan, *AGES[1:]])


@pytest.mark.parametrize("unit", ["Y", " years", " kg/m2", " widgets"])
def test_one_unit_throughout(tmp_path, unit):
    assert ages(study_of(tmp_path, SHEET.assign(age=SHEET["age"].astype(str) + unit))) == AGES


def test_an_exponent_is_no_unit(tmp_path):
    assert ages(study_of(tmp_path, SHEET.assign(age=SHEET["age"].map("{:.1E}".format)))) == AGES


def test_mixed_units_and_stages_are_not_numbers(tmp_path):
    study = study_of(tmp_path, SHEET.assign(age=[f"{age}Y" for age in AGES[1:]] + ["6M"], stage=["1a", "2a"] * 4))
    assert "remove the units" in command("inspect", f"study={study}", "study.clinical=[age]", fails=True)
    assert "stage: category" in command("inspect", f"study={study}", "study.clinical=[stage]")


def test_tcgas_rows_of_other_names(tmp_path):
    above = pd.DataFrame(
        [["barcode", "arm", "age_at_diagnosis"], ["CDE_ID:1", "CDE_ID:2", "CDE_ID:"]], None, SHEET.columns
    )
    assert ages(study_of(tmp_path, pd.concat([above, SHEET]))) == AGES


def test_a_workbooks_sheets_are_found(tmp_path):
    with pd.ExcelWriter(tmp_path / "study.xlsx") as book:
        pd.DataFrame({"sheet": ["Wide"], "holds": ["NPX"]}).to_excel(book, sheet_name="Key", index=False)
        NPX.T.to_excel(book, sheet_name="Wide")
        SHEET.to_excel(book, sheet_name="Patients", index=False)
    study, _ = drafted(tmp_path, "study.xlsx", "study.xlsx")
    assert ages(study) == AGES
    assert "Set `omics.sheet` to one of" in command("inspect", f"study={study}", "study.omics.sheet=null", fails=True)


def test_samples_without_omics(tmp_path):
    study = study_of(tmp_path, SHEET.assign(site=list("ddddddee")), COUNTS.drop(columns=["S2", "S12"]))
    assert "2 development samples were left out, since they have no omics: 'S12', 'S2'" in inspected(study)[0]
    split = {"cohorts": "{column: site, development: d, external: e}"}
    with pytest.raises(CohortlockError, match=r"'S12'.*without_omics: leave_out"):
        read_by_both(study, "external", **split)
    assert read_by_both(study, "external", **split, **{"samples.without_omics": "leave_out"}).ids == ["S11"]
    tsv(COUNTS.rename(columns={"S2": "S2b"}), tmp_path / "omics.tsv", index=True)
    assert "match no sample: '', 'S2b'" in command("inspect", f"study={study}", fails=True)


def test_annotation_never_becomes_a_feature(tmp_path):
    wide = NPX.T.assign(**{"Plate ID": [1, 2] * 4, "Tissue": "blood", "no_feature": 5.5, "Freezer": [3, 4] * 4})
    wide.insert(0, "Index", range(8))
    said, _, omics = inspected(study_of(tmp_path, omics=wide))
    assert list(omics.index) == sorted(NPX.index)
    assert all(f"'{name}'" in said for name in ("Index", "Plate ID", "Tissue", "Freezer"))


def test_a_table_without_ids_is_not_given_any(tmp_path):
    COUNTS.T.assign(group=SHEET["group"].to_numpy()).to_csv(tmp_path / "all.csv", index=False)
    assert "no id column" in command("init", *[tmp_path / "all.csv"] * 2, f"out={tmp_path / 's.yaml'}", fails=True)


def test_init_asks_which_column_is_the_measurement(tmp_path):
    rows = NPX.rename_axis("protein").melt(ignore_index=False, var_name="run", value_name="area")
    SHEET.to_csv(tmp_path / "samples.csv", index=False)
    tsv(rows.assign(height=1.5, q_value=0.01), tmp_path / "long.tsv", index=True)
    study, said = drafted(tmp_path, "samples.csv", "long.tsv")
    assert "`omics.value: CONFIRM`: any of 'area', 'height' may" in said
    assert "replace CONFIRM under 'omics.value', 'omics.scale'" in command("inspect", f"study={study}", fails=True)
    words = ["study.omics.value=q_value", "study.omics.scale=continuous"]
    assert "says how sure a measurement is" in command("inspect", f"study={study}", *words, fails=True)


def test_decorated_names_match_one_to_one_or_not_at_all():
    assert match_decorated(["x_S1", "x_S10"], ["S1"], ["S10"], ()) == {"x_S1": "S1"}
    assert match_decorated(["S1_pre", "other"], IDS, (), ()) == {}
    two_visits = [f"{sample}_{visit}" for sample in IDS for visit in ("pre", "post")][1:]
    with pytest.raises(CohortlockError, match="'pre', 'post'"):
        match_decorated(two_visits, IDS, (), ())
    assert set(match_decorated(two_visits, IDS, (), ["post"])) == {f"{sample}_post" for sample in IDS}
    with pytest.raises(CohortlockError, match="give a sample twice"):
        match_decorated([f"V{visit}_{sample}" for sample in IDS for visit in (1, 2)], IDS, (), ())


def test_per_sample_files_that_differ(tmp_path):
    SHEET.to_csv(tmp_path / "samples.csv", index=False)
    study, _ = drafted(tmp_path, "samples.csv", htseq(tmp_path).files)
    tsv(COUNTS["S2"][::-1], tmp_path / "GSM2_S2.htseq.txt.gz", index=True, header=False)
    np.testing.assert_equal(read_by_both(study).data.values, COUNTS.sort_index().sort_index(axis=1).T.to_numpy())
    tsv(COUNTS["S2"][:5], tmp_path / "GSM2_S2.htseq.txt.gz", index=True, header=False)
    assert "sample 'S2': no count is given" in command("inspect", f"study={study}", fails=True)
    tsv(COUNTS["S2"], tmp_path / "GSM99_S2.txt.gz", index=True, header=False)
    assert "are all 'S2'" in command("inspect", f"study={study}", fails=True)


def test_a_shell_may_expand_the_pattern_and_tpm_takes_its_own_column(tmp_path):
    SHEET.to_csv(tmp_path / "samples.csv", index=False)
    files = sorted(tmp_path.glob(salmon(tmp_path).files))
    command("init", tmp_path / "samples.csv", *files, f"out={tmp_path / 's.yaml'}")
    settings = {"outcome": "{column: group, positive: case, negative: control}", "omics.scale": "tpm"}
    assert set(read_by_both(tmp_path / "s.yaml", **settings).data.values.ravel()) == {2.5}


def test_anndata_is_the_sample_table_too(tmp_path):
    path = tmp_path / anndata_file(tmp_path).files
    study, _ = drafted(tmp_path, path.name, path.name)
    assert ages(study) == AGES
    assert read_by_both(study, **{"omics.sheet": "twice"}).data.values.sum() == 2 * COUNTS.sum().sum()
    path.write_bytes(path.read_bytes()[:999])
    assert "cannot be read as AnnData" in command("inspect", f"study={study}", fails=True)


def test_geo_characteristics_as_submitters_write_them(tmp_path):
    lines = {
        "title": IDS,
        "geo_accession": IDS,
        "characteristics_ch1": ["tissue: reference pool"] * 8,
        "characteristics_ch1 ": ["smoker", "never"] * 4,
        "characteristics_ch2": [f"{'Group' if age > 50 else 'group'}: {own}" for _, own, age in SHEET.to_numpy()],
        "characteristics_ch2 ": [f"age={age}" + "\r" * (age == 63) + "\n" * (age == 45) for age in SHEET["age"]],
        "characteristics_ch2  ": ["tissue: blood", "tissue: skin"] * 4,
    }
    head = "".join(
        f"!Sample_{tag.strip()}\t" + "\t".join(f'"{c}"' for c in cells) + "\n" for tag, cells in lines.items()
    )
    table = NPX.rename_axis("ID_REF").to_csv(sep="\t")
    (tmp_path / "gse.txt").write_bytes(f"{head}!series_matrix_table_begin\n{table}!series_matrix_table_end\n".encode())
    study, _ = drafted(tmp_path, "gse.txt", "gse.txt")
    covariates = read_by_both(study, clinical="[age, tissue, tissue_ch2, characteristics_ch1.1]").data.covariates
    found = [set(values) for values in covariates.values()]
    assert found == [set(AGES), {"reference pool"}, {"blood", "skin"}, {"smoker", "never"}]


def test_inspect_writes_text_as_text_and_overwrites_nothing(tmp_path):
    study = study_of(tmp_path, SHEET.assign(note="=1+1"), COUNTS.rename({"P00": "@x"}))
    _, samples, omics = inspected(study)
    assert (set(samples["note"]), omics.index[0]) == ({"'=1+1"}, "'@x")
    before = (tmp_path / "samples.csv").read_bytes()
    assert "exists, with other content" in command("inspect", f"study={study}", f"out={tmp_path}", fails=True)
    assert (tmp_path / "samples.csv").read_bytes() == before
