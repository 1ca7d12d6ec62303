"""Comparators, thresholds, panels and sites, through the commands."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from lab import QUICK, command, process

SPLITS = ("internal_oof", "external")


def rows_of(lab, split, view="combined"):
    return lab.predictions.query("split == @split and model == @view").set_index("sample_title")


def test_a_signature_on_tb_equals_a_computation_by_hand(shared, tmp_path):
    folder = shared / "data/tb"
    signature = "study.comparators.sweeney3={up: [GBP5, DUSP3], down: [KLF2]}"
    said = command(
        "run", f"study={folder / 'study.yaml'}", signature, f"workdir={tmp_path}", *QUICK, "open_external=true"
    )
    summary = json.loads((tmp_path / "outputs/tb/summary.json").read_text())
    counts = pd.read_csv(folder / "GSE107992_south_africa_counts.tsv.gz", sep="\t", index_col=0)
    status = pd.read_csv(folder / "GSE107992_south_africa_samples.csv", index_col=0)["TBStatus"]
    status = status[status != "Control"]
    logs = np.log2(1e6 * counts / counts.sum() + 1)[status.index].T
    by_hand = roc_auc_score(status == "PTB", (logs["GBP5"] + logs["DUSP3"]) / 2 - logs["KLF2"])
    external = summary["metrics"]["external"]
    assert list(external) == ["clinical_only", "omics_only", "combined", "sweeney3"]
    assert external["sweeney3"]["auroc"] == pytest.approx(by_hand, abs=1e-12)
    gain = summary["against_comparators"]["external"]["sweeney3"]["combined"]
    assert gain["difference"] == pytest.approx(external["combined"]["auroc"] - by_hand)
    assert "from sweeney3" in said
    assert 'data-split="external" data-view="sweeney3"' in (tmp_path / "outputs/tb/report.html").read_text()
    assert "sweeney3" not in (tmp_path / "outputs/tb/submission/predictions.csv").read_text()


def test_comparators_and_a_threshold_are_frozen_in_the_lock(lab, tmp_path_factory):
    good = lab.samples["eular response"] == "Good"
    lab.samples["das28"] = 5 - 1.5 * good + np.random.default_rng(0).normal(size=len(good))
    (lab.folder / "sets.gmt").write_text("UP\tnote\t" + "\t".join([*lab.counts.columns[:3], "ABSENT"]) + "\n")
    lab.study["comparators"] = {"das 28": {"column": "das28"}, "set": {"gmt": "sets.gmt", "up": "UP"}}
    lab.save()
    theirs = lab.collaborator(tmp_path_factory.mktemp("theirs"))
    lab("run", "protocol.threshold=90%sensitivity")
    lab("export", f"out={theirs.folder / 'lock.json'}")
    lab.study["comparators"] = {"later": {"column": "das28"}}
    lab.save()
    said = lab("final")
    assert all(text in said for text in ("'later' are not in the lock", "lower values predict"))
    metrics = lab.summary["metrics"]
    internal, external = (rows_of(lab, split) for split in SPLITS)
    assert metrics["external"]["das 28"]["auroc"] == pytest.approx(
        roc_auc_score(external["observed_label"], -lab.samples["das28"][external.index])
    )
    threshold = metrics["external"]["combined"]["threshold"]
    positives = [rows.query("observed_label == 1")["predicted_probability"] for rows in (internal, external)]
    assert (positives[0] >= threshold).sum() == np.ceil(0.9 * len(positives[0]))
    assert metrics["external"]["combined"]["sensitivity"] == (positives[1] >= threshold).mean()
    assert "is valid" in lab("verify", lab.outputs / "submission")
    theirs("validate", theirs.folder / "lock.json")
    assert theirs.summary["metrics"]["external"] == metrics["external"]

    lab.lock("protocol.threshold=0.3")
    assert "with another threshold or other comparators" in lab("final", fails=True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["study.comparators.x={up: [NO1, NO2]}"], "development lacks 'NO1', 'NO2'"),
        (["study.comparators.x={column: eular response}"], "cannot be a comparator"),
        (["study.comparators.C={column: x}"], "another name"),
        (["protocol.threshold=1.5"], "a number between 0 and 1"),
        (["protocol.threshold=high"], "a number between 0 and 1"),
        (["selection=fixed", "selection.features=[NO1]"], "'NO1' are not among the features"),
        (["normalisation=reference_genes", "normalisation.genes=[NO1]"], "reference genes 'NO1'"),
        (["study.samples.site=centre"], "no column 'centre'"),
    ],
)
def test_a_wrong_declaration_is_named(lab, words, message):
    assert message in lab("develop", *words, fails=True)


def test_a_panel_of_ct_values_is_scored_from_its_own_genes(lab):
    abundant = list(lab.counts.sum().nlargest(7).index)
    references, panel = abundant[:2], abundant[2:]
    loading = np.random.default_rng(0).normal(0, 2, (len(lab.counts), 1))
    lab.counts = (35 - np.log2(lab.counts + 1) + loading).round(3)
    lab.study["omics"]["scale"] = "continuous"
    lab.save()
    recipe = ["selection=fixed", f"selection.features=[{','.join(panel)}]", "normalisation=reference_genes"]
    recipe += [f"normalisation.genes=[{','.join(references)}]", "protocol.threshold=0.4"]
    assert "The panel was named by the analyst" in lab("run", *recipe, "open_external=true")
    model = pd.read_csv(lab.outputs / "tables/model.csv").groupby("kind")["input"].agg(set)
    assert (model["feature"], model["reference"]) == (set(panel), set(references))
    process(sys.executable, lab.outputs / "submission/analysis.py", "--data", lab.folder, "--out", lab.folder / "again")
    assert (lab.folder / "again/predictions.csv").read_bytes() == lab.submission["predictions.csv"]

    right = rows_of(lab, "external")["predicted_probability"]
    lab.samples.loc[right.index].to_csv(lab.folder / "new.csv", index_label="id")
    words = [f"samples={lab.folder / 'new.csv'}", f"omics={lab.folder / 'ct.csv'}"]
    (lab.counts.loc[right.index, abundant] + 3).T.to_csv(lab.folder / "ct.csv")
    lab("predict", *words, f"out={lab.folder / 'scores.csv'}")
    scores = pd.read_csv(lab.folder / "scores.csv", index_col=0)
    np.testing.assert_allclose(scores["combined"], right, atol=1e-7)
    assert scores["called_positive"].tolist() == (right >= 0.4).tolist()
    lab.counts.loc[right.index, abundant[1:]].T.to_csv(lab.folder / "ct.csv")
    assert "cannot be scored: the reference genes" in lab("predict", *words, fails=True)


def test_sites_that_differ_are_no_evidence_for_omics(lab):
    rng = np.random.default_rng(1)
    good = (lab.samples["eular response"] == "Good").to_numpy()
    high = rng.random(len(good)) < np.where(good, 0.8, 0.2)
    lab.samples["centre"] = np.where(high, "Leeds", "York")
    lab.counts[:] = rng.poisson(50 * (1 + 3 * np.outer(high, np.arange(lab.counts.shape[1]) < 100)))
    lab.study["clinical"] = []
    lab.save()
    assert "name it in `samples.site`" in lab("develop")
    pooled = lab.summary["metrics"]["internal_oof"]["combined"]["fold_auroc"]
    command("init", lab.folder / "samples.csv", lab.folder / "counts.tsv", f"out={lab.folder / 'draft.yaml'}")
    assert '\n  site: "centre"' in (lab.folder / "draft.yaml").read_text()
    lab.study["samples"]["site"] = "centre"
    lab.save()
    said = lab("run", "open_external=true", "protocol.n_repeats=6")
    assert "The external cohort has 2 sites" in said
    assert lab.summary["audit"]["permutation_p"] > 0.1
    assert (
        lab.summary["audit"]["fold_auroc"] == lab.summary["metrics"]["internal_oof"]["combined"]["fold_auroc"] < pooled
    )
    process(sys.executable, lab.outputs / "submission/analysis.py", "--data", lab.folder, "--out", lab.folder / "again")
    assert (lab.folder / "again/result.md").read_bytes() == lab.submission["result.md"]
    assert "byte for byte" in lab("reproduce", f"run_id={lab.summary['run_id']}")


def test_each_of_three_sites_is_left_out(lab):
    from cohortlock import OmicsClassifier

    lab.samples["centre"] = lab.samples.groupby(["cohort", "visit time", "eular response"]).cumcount() % 3
    lab.study["samples"]["site"] = "centre"
    lab.study["clinical"] = []
    lab.save()
    lab.lock()
    table = pd.read_csv(lab.outputs / "tables/leave_one_site_out.csv", index_col=0)
    cohort = lab.cohort()
    out = (lab.samples["centre"][cohort.ids] == 1).to_numpy()
    model = OmicsClassifier().fit(cohort.data.values[~out], cohort.labels[~out])
    right = roc_auc_score(cohort.labels[out], model.predict_proba(cohort.data.values[out])[:, 1])
    assert (len(table), table.loc[1, "AUROC B"]) == (3, pytest.approx(right))
