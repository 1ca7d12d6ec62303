"""The stages through the real commands, with a real MLflow store."""

import hashlib
import json
import re
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cohortlock import cli
from cohortlock.core.classifiers.diagonal_lda import DiagonalLda

from lab import FOUR, Lab, command, process


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("finished"))
    lab.said = lab("run")
    lab.before_final = (lab.looks, sorted(path.name for path in lab.outputs.iterdir()), lab.summary)
    lab("final")
    return lab


def artifact(lab, run, name):
    return Path(lab.client.download_artifacts(run.info.run_id, name))


def test_run_stops_at_the_lock_and_prints_the_next_command(finished):
    looks, files, summary = finished.before_final
    assert (looks, files) == ([], ["figures", "report.html", "summary.json", "tables"])
    assert list(summary["metrics"]) == ["internal_oof"]
    assert 0 < summary["audit"]["permutation_p"] <= 1
    assert re.search(f"cohortlock final .*run_id={summary['run_id']}", finished.said)


def test_runs_hold_their_params_metrics_and_artifacts(finished):
    [develop], [final] = finished.runs("develop"), finished.runs("final")
    assert develop.data.params.keys() == final.data.params.keys()
    assert [develop.data.params[key] for key in ("normalisation", "selection", "classifier")] == [
        "capped_cpm",
        "moderated_t",
        "ridge",
    ]
    assert develop.data.metrics["oof_auroc_C"] == finished.summary["metrics"]["internal_oof"]["combined"]["fold_auroc"]
    assert not [key for key in develop.data.metrics if "ext" in key]
    assert (develop.data.tags["chosen"], develop.data.tags["locked"]) == ("true", "true")
    assert develop.inputs.dataset_inputs[0].dataset.digest == develop.data.tags["data"]
    assert {file.path for file in finished.client.list_artifacts(develop.info.run_id)} == {
        "config.json",
        "folds.csv",
        "predictions.csv",
    }
    assert final.data.tags["development_run"] == develop.info.run_id
    assert finished.summary["verdict"] in final.data.tags["mlflow.note.content"]
    assert {name: artifact(finished, final, f"submission/{name}").read_bytes() for name in FOUR} == finished.submission


def test_the_four_files_hold_no_path_run_id_or_import_of_ours(finished):
    assert sorted(finished.submission) == FOUR
    for text in map(bytes.decode, finished.submission.values()):
        assert str(finished.folder.parent) not in text
        assert not re.search(r"\b[0-9a-f]{32}\b|(import|from) (cohortlock|mlflow|hydra)", text)


def test_the_lock_records_its_inputs_and_code(finished):
    config = json.loads(artifact(finished, finished.runs("lock")[0], "config.json").read_text())
    assert config["files"]["counts.tsv"] == hashlib.sha256((finished.folder / "counts.tsv").read_bytes()).hexdigest()
    assert {"commit", "dirty", "source", "environment"} <= config["provenance"].keys()
    assert config["format"] == 2


def test_nothing_but_development_baselines_reaches_the_model(finished, tmp_path):
    lab, rng = Lab(tmp_path), np.random.default_rng(0)
    hidden = (lab.samples["cohort"] == "Cohort 2") | (lab.samples["visit time"] != "BASELINE")
    lab.counts[hidden] = rng.poisson(500, lab.counts[hidden].shape)
    for column in ("eular response", "ccp status"):
        lab.samples.loc[hidden, column] = rng.permutation(lab.samples.loc[hidden, column])
    lab.samples, lab.counts = lab.samples[::-1], lab.counts.iloc[::-1, ::-1]
    lab.save()
    lab("run")
    for name in ("model.json", "folds.csv"):
        assert (
            artifact(lab, lab.runs("lock")[0], name).read_bytes()
            == artifact(finished, finished.runs("lock")[0], name).read_bytes()
        )
    lab.counts = lab.counts.astype(object)
    lab.counts[hidden], lab.samples.loc[hidden, "eular response"] = "not even a number", "unheard of"
    lab.save()
    assert "External cohort: 29 samples" in lab("inspect")


def test_predict_and_mlflow_score_one_sample_as_final_did(finished, tmp_path):
    right = finished.predictions.query("sample_title == 'C2-40-BL'")["predicted_probability"].tolist()
    finished.samples.loc[["C2-40-BL"], ["ccp status", "rf status"]].to_csv(tmp_path / "new.csv", index_label="id")
    files = [
        f"samples={tmp_path / 'new.csv'}",
        f"omics={finished.folder / 'counts.tsv'}",
        f"out={tmp_path / 'out.csv'}",
    ]
    finished("predict", *files)
    assert pd.read_csv(tmp_path / "out.csv", index_col=0).loc["C2-40-BL"].tolist() == right
    assert "exists" in finished("predict", *files, fails=True)
    models = json.loads(artifact(finished, finished.runs("lock")[0], "lock.json").read_text())["models"]
    frame = finished.counts.join(finished.samples[["ccp status", "rf status"]]).loc[["C2-40-BL"]]
    frame.to_csv(tmp_path / "wide.csv", index=False)
    uri = {"MLFLOW_TRACKING_URI": finished.client.tracking_uri}
    process(
        "mlflow",
        "models",
        "predict",
        "-m",
        models[2],
        "-i",
        "wide.csv",
        "-t",
        "csv",
        "-o",
        "out.json",
        "--env-manager",
        "local",
        cwd=tmp_path,
        env=uri,
    )
    assert json.loads((tmp_path / "out.json").read_text()) == {"predictions": [{"predicted_probability": right[2]}]}
    import mlflow

    for address, expected in zip(models, right, strict=True):
        folder = finished.client.get_logged_model(address.removeprefix("models:/")).artifact_location
        assert mlflow.pyfunc.load_model(folder).predict(frame).iloc[0, 0] == expected


def test_predict_refuses_sealed_ids_and_names_absent_features(lab):
    lab.lock()
    files = [f"samples={lab.folder / 'samples.csv'}", f"omics={lab.folder / 'counts.tsv'}"]
    assert "still sealed" in lab("predict", *files, fails=True)
    lab.samples[:3].to_csv(lab.folder / "new.csv", index_label="id")
    lab.counts.T[:100].to_csv(lab.folder / "part.csv")
    said = lab("predict", f"samples={lab.folder / 'new.csv'}", f"omics={lab.folder / 'part.csv'}", fails=True)
    assert re.search(r"lack \d+ features that the model uses: 'SIM", said)


def test_a_sweep_survives_a_failing_recipe_and_counts_every_try(lab, monkeypatch):
    monkeypatch.setattr(DiagonalLda, "fit", lambda *_: 1 / 0)
    assert "2 of 6 recipes failed" in lab(
        "develop", "classifier=ridge,diagonal_lda,svc", "selection=moderated_t,pca", fails=True
    )
    runs = [run for run in lab.runs("develop") if run.info.status == "FINISHED"]
    assert len(runs) == 4
    assert len({pd.read_csv(artifact(lab, run, "folds.csv"))["fold"].to_json() for run in runs}) == 1
    assert len({run.data.metrics["oof_auroc_A"] for run in runs}) == 1
    table = lab("compare")
    assert "* capped_cpm / moderated_t / ridge" in table
    assert "BBC-CV" in table
    lab.client.delete_run(runs[0].info.run_id)
    lab.lock()
    lab("final")
    assert b"manual runs included: 4. It was chosen among 3" in lab.submission["result.md"]


def test_a_protocol_drops_gene_sets_that_are_absent(lab):
    challengers = "protocol.challengers=[['selection=gene_sets'],['selection=pca']]"
    said = command(
        "audit", f"study={lab.folder / 'study.yaml'}", f"workdir={lab.folder}", "protocol.permutations=3", challengers
    )
    assert "gene_sets / ridge is left out: only 0 of its 13" in said
    assert len(lab.runs("develop")) == len(lab.summary["audit"]["candidates"]) == 2
    assert not lab.looks


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["typo=1"], "no setting 'typo'"),
        (["+typo=1"], "unknown key 'typo'"),
        (["+classifier._target_=os.system"], "unknown key '_target_'"),
        (["classifier=magic"], "no classifier 'magic'. Choose from 'average'"),
        (["selection.k=0"], "greater than or equal to 1"),
        (["protocol.n_splits=17"], "the rarer has 16"),
        (["protocol.seed=1,2"], "can be swept"),
        (["normalisation=log_cpm,none"], "none cannot run on counts"),
        (["study.outcome.colum=x"], "unknown key 'outcome.colum'"),
        (["pins=maybe"], "'check' or 'ignore'"),
        (["stray"], "is not a setting"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_work(lab, words, message):
    assert message in lab("develop", *words, fails=True)
    assert sorted(path.name for path in lab.folder.iterdir()) == ["counts.tsv", "samples.csv", "study.yaml"]


@pytest.mark.parametrize(
    ("module", "words", "fix"),
    [
        ("xgboost", ["develop", "classifier=xgboost"], ".[xgboost]"),
        ("distributed", ["run", "scheduler=tcp://127.0.0.1:1"], ".[dask]"),
    ],
)
def test_a_missing_extra_gives_the_fix(lab, monkeypatch, module, words, fix):
    monkeypatch.setitem(sys.modules, module, None)
    assert fix in lab(*words, fails=True)


def test_a_missing_libgomp_gives_the_fix(lab, monkeypatch):
    (lab.folder / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open shared object file')")
    monkeypatch.syspath_prepend(lab.folder)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    assert "apt-get install libgomp1" in lab("develop", "classifier=lightgbm", fails=True)


def test_help_imports_nothing_heavy():
    said = process(sys.executable, "-X", "importtime", "-m", "cohortlock", "--help")
    assert "Usage: cohortlock" in said
    assert not re.search(r"\| +(mlflow|sklearn|numpy|hydra)\b", said)


@pytest.mark.parametrize("name", cli.commands.commands)
def test_each_command_has_a_help_page_of_its_own(name):
    said = command(name, "--help")
    assert said.startswith(f"Usage: cohortlock {name} ")
    assert re.search(r"(?m)^ +\w+=\S+ +\w", said)


def test_a_warning_inside_a_command_reaches_the_test(lab, monkeypatch):
    monkeypatch.setattr("cohortlock.commands.inspect.main", lambda _: warnings.warn("unheard of", stacklevel=1))
    with pytest.raises(UserWarning, match="unheard of"):
        lab("inspect")


def test_inspect_flags_what_would_flatter_a_model(lab):
    assert "warning" not in lab("inspect")
    good = lab.samples["eular response"] == "Good"
    lab.samples = lab.samples.assign(
        change=good * 3.0 + np.arange(126) / 126, late=np.where(good, "", "7"), batch=np.where(good, "x", "y")
    )
    lab.counts.loc["C1-2-BL"] = np.random.default_rng(0).poisson(lab.counts.loc["C1-1-BL"])
    lab.study["clinical"] = ["change", "late"]
    lab.save()
    for said in (lab("inspect"), lab("develop")):
        for flag in (
            "C1-1-BL and C1-2-BL",
            "'change' all but gives",
            "Whether 'late' is missing",
            "'batch' is confounded",
        ):
            assert flag in said


def test_init_drafts_each_layout(lab, tmp_path):
    long = (
        lab.counts.iloc[:, :30]
        .div(7)
        .sub(1)
        .rename_axis("SampleID")
        .melt(ignore_index=False, var_name="Assay", value_name="NPX")
    )
    long.to_csv(tmp_path / "long.csv")
    lab.counts.to_csv(tmp_path / "wide.csv", index_label="sample")
    for file, words in {
        "counts.tsv": ("features_by_samples", "scale: counts"),
        "wide.csv": ("samples_by_features",),
        "long.csv": ("layout: long", "scale: continuous"),
    }.items():
        out = tmp_path / f"{file}.yaml"
        command("init", tmp_path / "samples.csv", tmp_path / file, f"out={out}")
        assert all(word in out.read_text() for word in words)
        assert "replace CONFIRM" in command("inspect", f"study={out}", fails=True)
        outcome = "study.outcome={column: eular response, positive: Good, negative: None}"
        assert "36  Good" in command("inspect", f"study={out}", outcome, "study.samples.keep={visit time: BASELINE}")
    assert "exists" in command("init", tmp_path / "samples.csv", tmp_path / "long.csv", f"out={out}", fails=True)
