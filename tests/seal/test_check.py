"""Accidents in the external cohort are refused before the look, and mended files then get a first look."""

import gzip
import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from cohortlock.seal.covariates import covariate_findings, covariate_profile

from lab import QUICK, Lab, command
from shifted_studies import ordinary_shift

EXTERNAL = slice(34, 63)


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """Log-scale values, with a numeric covariate that predicts as well as omics does."""
    lab, rng = Lab(tmp_path_factory.mktemp("locked"), genes=200), np.random.default_rng(0)
    good = lab.samples["eular response"] == "Good"
    lab.samples["crp"] = (20 + 10 * good + rng.normal(0, 5, 126)).round(1)
    lab.samples["age"] = rng.integers(35, 70, 126)
    lab.counts = np.log2(lab.counts.div(lab.counts.sum(axis=1), axis=0) * 1e6 + 1).round(3)
    lab.study["omics"]["scale"] = "continuous"
    lab.study["clinical"] = ["crp", "age", "rf status"]
    lab.save()
    lab.lock()
    return lab


@pytest.fixture(scope="module")
def clean(locked, tmp_path_factory):
    lab = locked.moved_to(tmp_path_factory.mktemp("clean") / "work")
    lab("final")
    return lab


@pytest.fixture
def lab(locked, tmp_path):
    return locked.moved_to(tmp_path / "work")


def change_external(frame, change, column=slice(None)):
    rows = frame.index[EXTERNAL]
    frame.loc[rows, column] = change(frame.loc[rows, column])


def everywhere(lab, said):
    """What the terminal, result.md, the report and summary.json show beside the verdict."""
    page = html.unescape((lab.outputs / "report.html").read_text())
    result = html.unescape(lab.submission["result.md"].decode()).replace("\\", "")
    return [
        said.partition(lab.summary["verdict"])[2],
        re.search(r"(?s)## 3.*?## 4", result)[0],
        re.search(r'(?s)<section class="answer \w+">.*?</section>', page)[0],
        " ".join(caveat["text"] for caveat in lab.summary["caveats"]),
    ]


def test_a_covariate_under_another_header_is_refused_and_mended_without_a_new_lock(lab, clean):
    """V1."""
    external = lab.samples["cohort"] == "Cohort 2"
    lab.samples[external].rename(columns={"crp": "CRP (mg/L)"}).to_csv(lab.folder / "second.csv", index_label="id")
    lab.samples = lab.samples[~external]
    lab.study["samples"]["files"].append("second.csv")
    lab.save()
    for name in ("check", "final"):
        said = lab(name, fails=True)
        assert "'crp' is recorded for 34 of 34 development subjects, and 0 of 29 external" in said
    assert (lab.looks, lab.runs("final"), len(lab.checks)) == ([], [], 1)
    said = lab("final", re.search(r'"(study\.columns.*?)"', said)[1])
    assert "the first look" in said
    assert lab.submission["predictions.csv"] == clean.submission["predictions.csv"]
    assert len(lab.runs("lock")) == 1
    for text in everywhere(lab, said):
        assert "columns.CRP (mg/L)" in text
        assert "An earlier check refused the external cohort (missing:crp)" in text
    assert "is valid" in lab("verify", lab.outputs / "submission", "execute=true")


def blank_most_features(values):
    return values.mask(np.broadcast_to(np.arange(200) >= 10, values.shape))


@pytest.mark.parametrize(
    ("frame", "column", "change", "finding", "shown"),
    [
        ("samples", "age", lambda age: age * 365, "units:age", r"median of 5\d .* median of \d\.\d+e\+04"),
        ("samples", "crp", lambda crp: crp / 10, "units:crp", r"median of 2\d.* median of 2\.\d"),
        ("samples", "age", lambda age: age.mask(age > 66, 999), "units:age", "to 999"),
        (
            "samples",
            "rf status",
            lambda rf: rf.replace("Positive", "POS"),
            "categories:rf_status",
            "'positive' .*'pos' ",
        ),
        ("counts", slice(None), lambda values: 2**values, "scale", "look unlogged"),
        ("counts", slice(None), lambda values: 40 - values, "scale", "as with Ct"),
        ("counts", slice(None), lambda values: values + 8, "distance", "For 29 of 29"),
        ("counts", slice(None), blank_most_features, "features", "are blank"),
    ],
)
def test_an_accident_is_refused_and_mended_files_get_a_first_look(lab, clean, frame, column, change, finding, shown):
    """V3."""
    right = getattr(lab, frame).copy()
    change_external(getattr(lab, frame), change, column)
    lab.save()
    said = lab("final", fails=True)
    assert re.search(rf"\n{finding}\n.*{shown}", said)
    assert (lab.looks, lab.runs("final")) == ([], [])
    setattr(lab, frame, right)
    lab.save()
    assert "the first look" in lab("final")
    assert lab.submission["predictions.csv"] == clean.submission["predictions.csv"]


def test_an_accepted_finding_stands_beside_the_verdict_everywhere(lab):
    change_external(lab.counts, lambda values: 40 - values)
    change_external(lab.samples, lambda crp: np.nan, "crp")
    lab.save()
    assert "\nmissing:crp\n" in lab("final", "accept=scale,distance,constant:B", fails=True)
    accept = re.search(r"accept=(\S+)\.", lab("check", fails=True))[1]
    assert "Nothing in the measurements stops" in lab("check", f"accept={accept}")
    said = lab("final", f"accept={accept}")
    assert "may be an artefact" in lab.summary["verdict"]
    for text in everywhere(lab, said):
        assert "as with Ct" in text
        assert "'crp' is recorded for" in text
    assert lab.looks[0]["record"]["accepted"] == accept.split(",")
    assert "CHECK OVERRULED" in (lab.outputs / "figures/roc.svg").read_text()
    assert "as with Ct" in lab.runs("final")[0].data.tags["mlflow.note.content"]
    first = lab.submission
    assert "a reproduction" in lab("final")
    assert lab.submission == first
    assert "byte for byte" in lab("reproduce", f"run_id={lab.summary['run_id']}")


def test_real_differences_pass_with_a_note(lab):
    change_external(lab.samples, lambda age: age + 20, "age")
    change_external(lab.counts, lambda values: values + np.random.default_rng(0).normal(0, 1.6, 200))
    lab.save()
    said = lab("final")
    assert {caveat["level"] for caveat in lab.summary["caveats"] if caveat["finding"]} == {"note"}
    for text in everywhere(lab, said):
        assert "'age' has a median of" in text
        assert "features moved by a median of" in text


def test_a_few_absent_features_take_their_training_mean_with_a_note(lab, clean):
    features = pd.read_csv(clean.outputs / "tables/shift.csv").query("kind == 'omics'")["input"]
    external = lab.samples.index[EXTERNAL]
    lab.counts.loc[external].drop(columns=features[:2]).T.to_csv(lab.folder / "second.csv")
    development = lab.counts.drop(external)
    lab.study["omics"]["files"].append("second.csv")
    lab.counts, whole = development, lab.counts
    lab.save()
    filled = lab.moved_to(lab.folder.with_name("filled"))
    assert "2 are absent and take a training value" in lab("final")
    whole.loc[external, features[:2]] = development[:34][features[:2]].mean().to_numpy()
    whole.loc[external].T.to_csv(filled.folder / "second.csv")
    filled("final")
    pd.testing.assert_frame_equal(filled.predictions, lab.predictions, atol=2e-8)


def test_the_check_reads_no_label_and_spends_no_look(lab):
    said = lab("check")
    for labels in ("anything", ""):
        change_external(lab.samples, lambda _, labels=labels: labels, "eular response")
        lab.save()
        assert lab("check") == said
    [check] = lab.checks
    assert {sample["label"] for sample in check["external"]["samples"]} == {None}
    assert (lab.looks, lab.runs("final")) == ([], [])


def test_a_lock_that_follows_a_check_is_declared(lab):
    lab("check")
    lab.lock("selection=f_test")
    lab("final")
    declaration = lab.submission["result.md"].decode().partition("## 6")[2]
    assert "this lock follows a check" in declaration
    assert "any model development" not in declaration


def test_check_refuses_what_final_would_after_the_look(clean, tmp_path):
    lab = clean.moved_to(tmp_path / "work")
    assert "has had its look" in lab("check")
    lab.lock("selection=f_test")
    assert "already scored" in lab("check", fails=True)
    assert not lab.checks


def test_values_mend_a_lock_that_is_named_only_by_its_id(lab, clean):
    change_external(lab.samples, lambda rf: rf.replace({"Positive": "1", "Negative": "0"}), "rf status")
    change_external(lab.samples, lambda label: label.replace("None", "No response"), "eular response")
    lab.save()
    words = ["final", f"workdir={lab.folder}", f"run_id={lab.summary['run_id']}"]
    words += ["study.values.rf status={1: Positive, 0: Negative}"]
    assert "'No response'" in command(*words, fails=True)
    assert "names no column" in command(*words, "study.values.response.x=y", fails=True)
    said = command(*words, "study.values.eular response.No response=None")
    assert re.search(r"'1' in 'rf status' was read as 'Positive' for \d+ external subjects", said)
    assert lab.submission["predictions.csv"] == clean.submission["predictions.csv"]


def test_predict_warns_of_the_same_accidents(lab):
    lab.samples[:9].assign(age=lab.samples["age"][:9] * 365).to_csv(lab.folder / "new.csv", index_label="id")
    said = lab("predict", f"samples={lab.folder / 'new.csv'}", f"omics={lab.folder / 'counts.tsv'}")
    assert "warning: 'age' has a median of" in said


def test_no_usable_feature_is_said_and_stops_the_look(lab):
    """V4."""
    lab.counts = lab.counts.mask(np.random.default_rng(0).random(lab.counts.shape) < 0.6)
    lab.save()
    assert "No feature passes the filter" in lab("inspect")
    said = lab("run", "open_external=true", fails=True)
    assert "\nconstant:B\n" in said
    assert "warning: B is a constant in 10 of 10 folds" in lab("lock")
    assert not lab.looks
    assert "the first look" in lab("run", "open_external=true", "filter.max_missing=0.7")


@pytest.mark.parametrize(
    ("name", "before", "after", "grave"),
    [
        ("weight", np.linspace(50, 100, 30), np.linspace(50, 100, 30) * 2.2, True),
        ("male", np.arange(30.0) % 2, np.arange(30.0) % 2 + 1, True),
        ("age", np.linspace(19, 72, 30), np.linspace(19, 72, 30) * 12, True),
        ("age", np.linspace(3, 14, 30), np.linspace(19, 72, 30), False),
        ("crp", np.geomspace(1, 50, 30), np.geomspace(3, 200, 30), False),
        ("origin", np.array(list("abc") * 10, object), np.array(list("abcd") * 7, object), False),
        ("stage", np.array(list("abc") * 10, object), np.array(list("abz") * 10, object), True),
    ],
)
def test_units_and_respellings_are_told_from_other_patients(name, before, after, grave):
    assert [finding.grave for finding in covariate_findings(covariate_profile(name, name, before), after, [])] == [
        grave
    ]


def test_200_ordinary_shifts_pass():
    assert [(seed, check.grave) for seed in range(200) if (check := ordinary_shift(seed)).grave] == []


def stand_in(shared, folder, changes):
    """The simulated stand-in, with Cohort 2's cells respelled."""
    for file in (shared / "data/gse129705-standin").iterdir():
        shutil.copyfile(file, folder / file.name)
    path = folder / "GSE129705_series_matrix.txt.gz"
    rows = [line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    titles = next(row for row in rows if row[0] == "!Sample_title")
    for row in (row for row in rows if row[0].startswith("!Sample_char")):
        for old, new in changes.items():
            row[:] = [
                cell.replace(old, new) if "C2-" in title else cell for cell, title in zip(row, titles, strict=True)
            ]
    path.write_bytes(gzip.compress("".join("\t".join(row) + "\n" for row in rows).encode()))
    return ["study=gse129705", f"data_dir={folder}", f"workdir={folder}", "pins=ignore", *QUICK]


def test_the_stand_in_with_another_key_and_other_values_in_cohort_2(shared, tmp_path):
    """V2."""
    (tmp_path / "clean").mkdir()
    words = stand_in(shared, tmp_path / "clean", {})
    command("lock", *words)
    assert "warning" not in command("final", *words).replace("warnings", "")
    words = stand_in(shared, tmp_path, {"ccp status": "anti-ccp", "Positive": "POS", "Negative": "NEG"})
    join = re.search(r'"(study\.columns.*?)"', command("lock", *words, fails=True))[1]
    command("lock", *words, "study.clinical.anti_ccp.column=ccp status")
    said = command("final", *words, "study.clinical.anti_ccp.column=ccp status", fails=True)
    assert "\nmissing:anti_ccp\n" in said
    assert "\ncategories:rf\n" in said
    assert "\ncategories:anti_ccp\n" in command("check", *words, join, fails=True)
    values = [f"study.values.{name}={{POS: Positive, NEG: Negative}}" for name in ("anti_ccp", "rf")]
    assert "the first look" in command("final", *words, join, *values)
    made = "outputs/gse129705-unpinned/submission/predictions.csv"
    assert (tmp_path / made).read_bytes() == (tmp_path / "clean" / made).read_bytes()
