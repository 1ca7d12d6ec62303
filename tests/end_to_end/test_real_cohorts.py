"""Whole studies: the real cohorts, and the simulated stand-ins for those that cannot be shared."""

import gzip
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from cohortlock.commands.request import parse_request
from cohortlock.core.folds import Folds, fold_groups
from cohortlock.core.stacks import Stacker

import oracle
from exporting import read_by_both
from lab import QUICK, ROOT, command, digest_of, source_of

PAPER = ["protocol=proteomics_paper", "protocol.permutations=9", "protocol.n_repeats=2", "protocol.bootstraps=50"]
SERIES, COUNTS = "GSE129705_series_matrix.txt.gz", "GSE129705_c12-ra-wb-bl-mo3-processed-data-file.txt.gz"


def test_tb_matches_scikit_learn_from_london_to_south_africa(shared, tmp_path):
    words = [f"study={shared / 'data/tb/study.yaml'}", f"workdir={tmp_path}", *QUICK]
    command("run", *words)
    command("final", *words)
    command("verify", tmp_path / "outputs/tb/submission", words[0])
    found = (
        pd.read_csv(tmp_path / "outputs/tb/submission/predictions.csv")
        .set_index(["split", "model", "sample_title"])
        .sort_index()
    )
    X, y = [], []
    for stem in ("GSE107991_london", "GSE107992_south_africa"):
        table = (
            pd.read_csv(shared / f"data/tb/{stem}_samples.csv", index_col=0).query("TBStatus != 'Control'").sort_index()
        )
        counts = pd.read_csv(shared / f"data/tb/{stem}_counts.tsv.gz", sep="\t", index_col=0)[table.index].T.to_numpy(
            float
        )
        X.append(np.column_stack([table["sex_inferred_from_counts"] == "Male", oracle.capped_cpm(counts)]))
        y.append((table["TBStatus"] == "PTB").to_numpy(int))
    peers = {
        "clinical_only": (oracle.clinical_pipeline(), slice(1)),
        "omics_only": (oracle.omics_pipeline(), slice(1, None)),
    }
    for view, (peer, columns) in (
        peers | {"combined": (oracle.Weighted(oracle.omics_pipeline(), 1), slice(None))}
    ).items():
        london, held_out = X[0][:, columns], np.zeros(42)
        for train, test in oracle.splits(Folds(5, 1).deal(y[0])):
            balanced = np.concatenate([train[y[0][train] == label][:16] for label in (0, 1)])
            held_out[test] = clone(peer).fit(london[balanced], y[0][balanced]).predict_proba(london[test])[:, 1]
        external = peer.fit(london, y[0]).predict_proba(X[1][:, columns])[:, 1]
        for split, right in (("internal_oof", held_out), ("external", external)):
            np.testing.assert_allclose(found.loc[split, view]["predicted_probability"], right, rtol=0, atol=1e-6)
    assert (
        json.loads((tmp_path / "outputs/tb/summary.json").read_text())["metrics"]["external"]["omics_only"]["auroc"]
        > 0.95
    )


def test_the_benchmark_on_its_stand_in(shared, tmp_path):
    words = ["study=gse129705", f"data_dir={shared / 'data/gse129705-standin'}", f"workdir={tmp_path}", *QUICK]
    assert "expected SHA-256 27ec3e01" in command("run", *words, fails=True)
    command("run", *words, "pins=ignore", "open_external=true")
    folder = tmp_path / "outputs/gse129705-unpinned"
    assert "is valid: 189 rows" in command("verify", folder / "submission", *words, "pins=ignore")
    for file in ("submission/result.md", "report.html", "summary.json", "figures/roc.svg"):
        assert "UNPINNED" in (folder / file).read_text()
    script = (folder / "submission/analysis.py").read_text()
    assert "https://" not in script
    lines = script.splitlines()
    assert len(lines) <= 600
    assert max(map(len, lines)) <= 120
    assert sum("Cohort 2'" in line for line in lines) == sum("Cohort 2'" in line for line in lines[:40]) == 1
    assert re.findall(r"(?m)^import (\w+) as", script) == ["numpy", "pandas"]


def respelled(shared, folder, ccp, rf, positive="Positive", negative="Negative", missing="NA"):
    text = gzip.decompress((shared / "data/gse129705-standin" / SERIES).read_bytes()).decode()
    for old, new in {": Positive": f": {positive}", ": Negative": f": {negative}", ": NA": f": {missing}"}.items():
        text = text.replace(old + '"', new + '"')
    text = text.replace("ccp status:", f"{ccp}:").replace("rf status:", f"{rf}:").replace(": Good", ": GOOD")
    (folder / SERIES).write_bytes(gzip.compress(text.encode()))
    shutil.copy(shared / "data/gse129705-standin" / COUNTS, folder)
    return shutil.copy(ROOT / "conf/study/gse129705.yaml", folder / "gse.yaml")


@pytest.mark.parametrize(
    "spelling",
    [
        ("anti-ccp serostatus", "rheumatoid factor", "POS", "NEG", ""),
        ("acpa", "rf", "yes", "no", "N/A"),
        ("CCP_status", "RF_status", "1", "0", "unknown"),
        ("Anti-CCP", "Rheumatoid Factor (RF)", "TRUE", "FALSE", "NaN"),
    ],
)
def test_serostatus_may_be_spelled_any_way(shared, tmp_path, spelling):
    def digests(*spelled):
        study = respelled(shared, tmp_path, *spelled)
        return [digest_of(read_by_both(study, role, pins="[]")) for role in ("development", "external")]

    assert digests("ccp status", "rf status") == digests(*spelling)


def test_an_unknown_serostatus_key_lists_the_keys_and_the_override(shared, tmp_path):
    respelled(shared, tmp_path, "antibody one", "rf")
    words = ["inspect", "study=gse129705", f"data_dir={tmp_path}", "pins=ignore"]
    said = command(*words, fails=True)
    assert "'antibody one'" in said
    assert "study.clinical.anti_ccp.column=KEY" in said
    assert "anti_ccp: category" in command(*words, "study.clinical.anti_ccp.column=antibody one")


def test_the_paper_finds_what_was_planted(shared, tmp_path):
    (tmp_path / "themes.gmt").write_text("planted\tnote\tP0001\tP0002\tP0011\n")
    command(
        "run",
        "study=altra",
        f"data_dir={shared / 'data/altra-standin'}",
        "study.simulated=true",
        f"workdir={tmp_path}",
        f"themes={tmp_path / 'themes.gmt'}",
        *PAPER,
    )
    tables = {path.stem: pd.read_csv(path) for path in (tmp_path / "outputs/altra/tables").iterdir()}
    left = tables["flow"].set_index("step")["left"]
    assert left[["With a known outcome", "Features measured", "Pass the filter and vary", "Selected"]].tolist() == [
        47,
        1472,
        1449,
        30,
    ]
    assert tables["follow_up"]["subjects"][:2].tolist() == [16, 31]
    assert tables["ranking"]["feature"][:10].isin([f"P000{i}" for i in range(1, 7)]).sum() >= 4
    assert {"P0011", "P0012", "P0013", "P0014"} <= set(tables["change_over_time"]["feature"][:10])
    page = (tmp_path / "outputs/altra/report.html").read_text()
    assert "19 subjects have repeat visits" in page
    assert all(f"{method} attributions" in page for method in ("TreeSHAP", "KernelSHAP", "exact linear"))
    assert tables["top_k"]["top k"].tolist() == [20, 30, 49]
    assert (len(tables["folds"]), len(tables["overlap"]), len(tables["batch_centring"])) == (9, 3, 2)
    assert tables["panels"]["of the top ten"].sum() == 10
    assert tables["themes"]["change top 20"][0] >= 1


def test_no_fold_keeps_both_of_a_correlated_pair(shared):
    source = source_of(shared / "data/altra-standin/study.yaml")
    cohort, recipe = source.cohort("development"), parse_request("run", PAPER).recipes("continuous")[0]
    data = cohort.data
    pair = [data.features.index(feature) for feature in ("P0003", "P0007")]
    alike = 0
    for group in fold_groups(Folds().deal(cohort.labels)):
        for piece in Stacker(data).pieces([recipe], group.training, cohort.labels[group.training]):
            selected = recipe.selection.select(piece.screen)
            for rows, columns, weight in zip(piece.screen.stack.rows, selected.columns, selected.weight, strict=True):
                values = pd.DataFrame(data.values[rows][:, pair])
                if abs(values.fillna(values.median()).corr().iloc[0, 1]) >= 0.85:
                    alike += 1
                    assert not set(pair) <= set(piece.pool[columns[weight > 0]])
    assert alike > 25


@pytest.mark.parametrize(
    ("name", "counts", "features"), [("atrpred", [60, 29], 352), ("gisby", [46, 11], 436), ("nafld", [68, 138], 64253)]
)
def test_the_paper_runs_on_real_studies(shared, tmp_path, name, counts, features):
    said = command("run", f"study={shared / 'data' / name / 'study.yaml'}", f"workdir={tmp_path}", *PAPER)
    assert f"{sum(counts)} development subjects, {features:,} features" in said
    assert pd.read_csv(tmp_path / f"outputs/{name}/tables/risk.csv").query("view == 'C'")["label"].sum() == counts[0]
