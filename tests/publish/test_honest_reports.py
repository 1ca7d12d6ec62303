"""Numbers and sentences that must not mislead."""

import csv
import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from cohortlock.publish.tables import FEATURE_TABLES

from lab import Lab, command


def test_subjects_in_neither_cohort_are_counted(lab):
    """V5."""
    lab.samples.loc[["C1-1-BL", "C2-40-BL"], "cohort"] = ["Cohrt 1", ""]
    lab.samples.loc["C1-2-BL", "visit time"] = "BASELNE"
    lab.save()
    assert "in neither cohort, by cohort (2 left out)" in lab("inspect")
    said = lab("run", "open_external=true")
    for text in (said, lab.submission["result.md"].decode(), (lab.outputs / "summary.json").read_text()):
        assert "2 samples are in neither cohort and were left out: 'cohort' is blank (1), 'Cohrt 1' (1)" in text
        assert "left out 1 samples whose 'visit time' is 'BASELNE'" in text
    mends = ["study.values.cohort={Cohrt 1: Cohort 1, '': Cohort 2}", "study.values.visit time.BASELNE=BASELINE"]
    assert re.search(r"(?s)34  With a known outcome.*External cohort: 29", lab("inspect", *mends))


def test_spellings_of_missing_are_missing_and_counted(lab):
    """V6."""
    lab.samples.iloc[:4, lab.samples.columns.get_loc("rf status")] = ["--", "UNK", "[Not Available]", "-"]
    lab.save()
    said = lab("inspect")
    assert re.search(r"rf status: category, - \(1\), negative \(\d+\), positive \(\d+\); 3 missing", said)
    assert "missing for 3 of 34 development subjects, written as '--' (1), 'UNK' (1), '[Not Available]' (1)" in said
    assert "'rf status' has '-' as a category of its own" in said
    assert "4 missing" in lab("inspect", "study.values.rf status={'-': }")
    assert "unk (1)" in lab("inspect", "study.samples.missing=[NA]")


def test_the_headline_is_the_mean_within_folds(lab):
    said = lab("run", "open_external=true")
    [run] = lab.runs("develop")
    folds = pd.read_csv(lab.client.download_artifacts(run.info.run_id, "folds.csv"))
    right = np.mean([roc_auc_score(f["observed_label"], f["A"]) for _, f in folds.groupby(["repeat", "fold"])])
    rows = lab.predictions.query("model == 'clinical_only' and split == 'internal_oof'")
    pooled = roc_auc_score(rows["observed_label"], rows["predicted_probability"])
    assert (run.data.metrics["oof_auroc_A"], run.data.metrics["pooled_auroc_A"]) == pytest.approx((right, pooled))
    assert re.search(rf"A clinical_only +{right:.3f} \(", said)
    assert f"| {pooled:#.7g} | {right:#.7g} |" in lab.submission["result.md"].decode()
    assert pd.read_csv(lab.outputs / "tables/auroc.csv")["value"][0] == pytest.approx(right)


def test_random_features_beside_a_good_covariate_may_be_noise(tmp_path):
    """V8."""
    lab = Lab(tmp_path, signal=0, serostatus=3)
    command("run", f"study={tmp_path / 'study.yaml'}", f"workdir={tmp_path}", "protocol=quick", "n_jobs=1")
    assert lab.summary["audit"]["permutation_p"] <= 0.05 < lab.summary["audit"]["added_value_p"]
    for name in ("stability", "attributions", "examples", "dependence"):
        assert "may be noise" in (lab.outputs / f"figures/{name}.svg").read_text()
    tables = [pd.read_csv(path) for path in (lab.outputs / "tables").iterdir() if path.stem in FEATURE_TABLES]
    assert len(tables) >= 7
    assert all(table["note"].str.contains("may be noise").all() for table in tables if len(table))
    features = re.search(r'(?s)id="features".*?<h2', (lab.outputs / "report.html").read_text())[0]
    assert features.count("may be noise") > features.count("<table>") >= 3
    assert "permutation p" not in features


@pytest.mark.parametrize("names", [["north", "south"], [7, 12], None])
def test_a_site_is_flagged_beside_the_verdict_whatever_its_name(tmp_path, names):
    """V9. Without names, the column is each sample's date."""
    lab, rng = Lab(tmp_path, signal=0), np.random.default_rng(0)
    north = (lab.samples["eular response"] == "Good") ^ (np.arange(126) % 6 == 0)
    lab.counts = lab.counts.mul(np.exp(np.outer(north, rng.normal(0, 0.7, 300)))).round()
    dates = (pd.Timestamp("2020-01-01") + pd.to_timedelta(north * 300 + rng.permutation(126), "D")).astype(str)
    lab.samples = lab.samples.assign(origin=np.where(north, *names) if names else dates, shoe=rng.integers(5, size=126))
    lab.save()
    flag = "Confounded with both the outcome and the main variation in omics: 'origin'."
    assert flag in lab("audit").partition(lab.summary["verdict"])[2]
    assert "Read that with the warnings" in lab.summary["verdict"]
    assert flag in json.dumps(lab.summary["caveats"])
    assert flag not in lab(
        "inspect", "study.clinical=[shoe]", "study.outcome={column: rf status, positive: Positive, negative: Negative}"
    )
    if names:
        assert "'origin' is confounded with the outcome" in lab("inspect", "study.omics.batch=origin")
    assert "`omics.batch` has no effect" in lab("inspect", "study.omics.batch=nowhere")


def test_a_perfect_auroc_on_eight_subjects_keeps_its_uncertainty(tmp_path):
    """V10."""
    lab = Lab(tmp_path, signal=0, serostatus=0, external=(4, 4))
    lab.counts.loc[lab.samples["eular response"] == "Good", lab.counts.columns[:40]] *= 9
    lab.save()
    said = lab("run", "open_external=true")
    summary = lab.summary
    assert summary["metrics"]["external"]["combined"]["auroc"] == 1
    assert "1.000 to 1.000" not in said + (lab.outputs / "report.html").read_text()
    for split in summary["intervals"].values():
        assert all(low < high for view in split.values() for low, high in filter(None, view.values()))
    gap = summary["difference"]["external"]
    assert all(-1 <= low < high <= 1 for low, high in (gap["interval"], gap["delong"], gap["bootstrap"]))


def test_the_shared_case_of_an_auroc_of_one(shared, tmp_path):
    study = shared / "data/cases/auroc_interval_at_one/study.yaml"
    command("run", f"study={study}", f"workdir={tmp_path}", "protocol=quick", "n_jobs=1", "open_external=true")
    summary = json.loads((tmp_path / "outputs/auroc_interval_at_one/summary.json").read_text())
    assert summary["intervals"]["external"]["combined"]["auroc"][0] < 0.7
    assert summary["difference"]["external"]["delong"][1] == 1


@pytest.mark.parametrize("raising", ["Positive", "Negative"])
def test_an_imputed_subject_does_not_name_the_direction(lab, raising):
    """V11."""
    good = (lab.samples["eular response"] == "Good") | (np.arange(126) % 4 == 0)
    lab.samples["rf status"] = np.where(good, raising, "other")
    lab.samples.loc["C1-1-BL", "rf status"] = ""
    lab.save()
    lab("explain")
    with (lab.outputs / "tables/features.csv").open() as file:
        directions = {row["feature"]: row["direction"] for row in csv.DictReader(file)}
    assert directions["rf status"] == f"{raising.lower()} raises"


@pytest.mark.parametrize(
    ("developed", "words"),
    [
        ([], "was fixed as the primary recipe"),
        (["classifier=svc"], "was named by the analyst"),
        (["classifier=svc,diagonal_lda"], "none was the protocol's primary"),
    ],
)
def test_the_methods_say_who_chose_the_recipe(lab, developed, words):
    """V12."""
    lab("develop", *developed)
    lab.lock()
    lab("final")
    assert words in lab.submission["result.md"].decode()
    assert ("fixed in advance.\n" in (lab.outputs / "report.html").read_text().split('id="audits"')[0]) == (
        not developed
    )
