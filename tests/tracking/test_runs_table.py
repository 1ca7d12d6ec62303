"""What MLflow's runs table says, from names, params and tags alone."""

import sys
import time
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pytest

from lab import ROOT, process


def rows(lab):
    runs = [run for stage in ("develop", "lock", "final") for run in lab.runs(stage)]
    runs.sort(key=lambda run: run.info.start_time)
    return {run.info.run_name.partition(" \u00b7 ")[0].replace(", quick", ""): run for run in runs}, len(runs)


def test_the_table_tells_the_history(finished, tmp_path):
    lab = finished.moved_to(tmp_path / "lab")
    assert "This is the lock" in lab("lock")
    assert "repeats run" in lab("develop", "classifier=ridge,svc")
    lab("develop", "classifier.C=0.1,10")
    lab("develop", "-m", "protocol.seed=7,8")
    lab("develop", "scaling.clip=2")
    lab.lock("classifier=svc")
    lab("final", "post_hoc=true")
    lab("final", "post_hoc=true")
    table, count = rows(lab)
    assert count == len(table)
    assert {name: run.data.tags["history"] for name, run in table.items()} == {
        "primary": "locked, validated",
        "lock 1: primary": "locked, validated",
        "first look: primary": "first look, Cohort 2",
        "svc": "locked, post hoc",
        **dict.fromkeys(["C=0.1", "C=10.0", "primary, seed=7", "primary, seed=8", "scaling.clip=2.0"], "candidate"),
        "lock 2: svc": "locked, post hoc",
        "post hoc look: svc": "post hoc look, Cohort 2",
        "repeated look: svc": "repeated look, Cohort 2",
    }
    one, other = (table[name].data.params for name in ("C=0.1", "C=10.0"))
    assert [key for key in one if one[key] != other[key]] == ["classifier.C"]
    for run in lab.runs("develop"):
        assert run.data.tags["chosen"] == run.data.tags["locked"] == str("locked" in run.data.tags["history"]).lower()
    linked = [table[name] for name in ("primary", "lock 1: primary", "first look: primary")]
    for run in linked:
        others = [other.info.run_id for other in linked if other is not run]
        assert all(f"/runs/{run_id})" in run.data.tags["mlflow.note.content"] for run_id in others)


def test_another_outcome_has_another_name(lab):
    lab("develop")
    lab("develop", "study.outcome.positive=None", "study.outcome.negative=Good")
    first, second = rows(lab)[0]
    assert (first, second[:50]) == ("primary", "primary, outcome=eular response: None against Good")


@pytest.mark.filterwarnings("ignore::UserWarning:mlflow")
def test_a_logged_model_scores_with_exactly_its_required_columns(finished):
    [logged] = [model for model in finished.client.search_logged_models(["1"]) if model.name == "C"]
    assert "eular response is Good" in logged.tags["mlflow.note.content"]
    assert (logged.params["classifier"], logged.metrics[0].key) == ("ridge", "oof_auroc_C")
    model = mlflow.pyfunc.load_model(logged.artifact_location)
    expected = finished.predictions.query("split == 'external_c2' and model == 'combined'").set_index("sample_title")
    frame = finished.samples.join(finished.counts).loc[expected.index]
    scored = model.predict(frame[model.metadata.get_input_schema().required_input_names()])
    np.testing.assert_allclose(scored["predicted_probability"], expected["predicted_probability"], atol=1e-8)
    assert finished.client.list_artifacts(finished.runs("explain")[0].info.run_id, "figures")


def test_mlflow_run_honours_the_experiment_name_and_leaves_no_stray_run(lab):
    overrides = f"overrides=protocol=quick study={lab.folder}/study.yaml"
    launch = [Path(sys.executable).with_name("mlflow"), "run", ROOT, "--env-manager", "local", "-e", "develop"]
    process(*launch, "--experiment-name", "mine", "-P", overrides, cwd=lab.folder)
    experiments = {each.experiment_id: each.name for each in lab.client.search_experiments()}
    for _ in range(600):
        if len(runs := lab.client.search_runs(list(experiments))) == 1:
            break
        time.sleep(0.1)
    assert [(experiments[run.info.experiment_id], run.data.tags["stage"]) for run in runs] == [("mine", "develop")]
    [launcher] = lab.client.search_runs(list(experiments), run_view_type=2)
    assert (
        runs[0].info.run_id in lab("lock", f"run_id={launcher.info.run_id}") + (lab.outputs / "report.html").read_text()
    )
