"""Ordinary accidents, which must neither give a second first look nor cost anyone a file."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cohortlock.data.simulate import Simulation, simulate

from lab import QUICK, Lab, command, copy_checkout, free_port, process, serving


@pytest.fixture(scope="module")
def once(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("once"), genes=1000)
    lab.lock()
    lab("final")
    return lab


@pytest.fixture
def looked(once, tmp_path):
    return once.moved_to(tmp_path / "work")


def test_another_studys_lock_is_never_used(lab):
    """S1."""
    own = lab.lock()
    lab.lock("study.name=other", "classifier=svc")
    assert f"Lock:    {own} (capped_cpm / moderated_t / ridge)" in lab("final")
    assert "is for the study 'other'" in lab("final", "study.name=third", fails=True)


def test_a_second_external_cohort_has_its_own_results_and_names_the_first(looked, once):
    """S2."""
    samples, counts = simulate(Simulation(genes=1000, signal=1.0, external=(40, 40)))
    new = (samples["cohort"] == "Cohort 2") & (samples["visit time"] == "BASELINE")
    samples = samples[new].assign(cohort="Cohort 3").rename(index="new {}".format)
    counts = np.random.default_rng(0).poisson(
        looked.counts.mean().to_numpy() * np.random.default_rng(1).lognormal(0, 0.3, (80, 1000))
    )
    looked.samples = pd.concat([looked.samples, samples.assign(**{"subject id": samples.index})])
    looked.counts = pd.concat([looked.counts, pd.DataFrame(counts, samples.index, looked.counts.columns)])
    looked.save()
    folder = Path(re.search(r"Files: +(.*)", looked("final", "study.cohorts.external=Cohort 3"))[1])
    assert (looked.submission, looked.summary) == (once.submission, once.summary)
    result = (folder / "result.md").read_text()
    assert "has also looked at Cohort 2" in result
    assert "single external cohort" not in result


@pytest.mark.parametrize("change", [lambda c: c.drop(columns=c.sum().nlargest(43).index), lambda c: np.log2(c + 1)])
def test_dropping_the_largest_genes_or_logging_gives_no_second_look(looked, change):
    """S3."""
    looked.counts = change(looked.counts).rename(index="{}b".format)
    looked.samples = looked.samples.rename(index="{}b".format)
    looked.study["omics"] |= {"scale": "continuous", "insist": True}
    looked.save()
    looked.lock()
    assert "already scored" in looked("final", fails=True)


def new_files(lab, rows, suffix=""):
    lab.samples[rows].rename(index=f"{{}}{suffix}".format).to_csv(lab.folder / "new.csv", index_label="id")
    lab.counts[rows].rename(index=f"{{}}{suffix}".format).T.to_csv(lab.folder / "new_counts.csv")
    return f"samples={lab.folder / 'new.csv'}", f"omics={lab.folder / 'new_counts.csv'}"


def test_predict_cannot_peek_and_final_knows_what_it_scored(lab):
    """S5."""
    everyone = lab.samples
    late = everyone.index.str.startswith("C2-4")
    lab.samples = everyone[~late]
    lab.save()
    first = lab.lock()
    lab.samples = everyone
    assert "still sealed" in lab("predict", *new_files(lab, everyone.index == "C2-50-BL", "_x"), fails=True)
    files = new_files(lab, late & (everyone["visit time"] == "BASELINE"))
    lab("predict", *files)
    lab.save()
    assert "still sealed" in lab("predict", *files, fails=True)
    lab.lock("classifier=svc")
    assert "`predict` scored these external samples with another lock" in lab("final", fails=True)
    assert "`predict` had scored some" in lab("final", f"run_id={first}")
    assert b"entered the analysis only" not in lab.submission["result.md"]


@pytest.mark.parametrize("ledger_lost", [False, True])
def test_samples_that_were_developed_on_are_not_untouched(lab, ledger_lost):
    """S6."""
    cohorts = lab.study.pop("cohorts")
    lab.save()
    lab("develop")
    if ledger_lost:
        (lab.folder / "ledger.yaml").unlink()
    lab.study["cohorts"] = cohorts
    lab.save()
    lab.lock()
    assert "Development has used samples that are now external" in lab("final", fails=True)
    folder = Path(re.search(r"Files: +(.*)", lab("final", "post_hoc=true"))[1])
    assert "had served as development samples" in (folder / "result.md").read_text()


@pytest.mark.parametrize("how", ["subfolder", "another store", "emptied ledger"])
def test_the_look_is_remembered_wherever_the_command_is_typed(looked, tmp_path, monkeypatch, how):
    """S7."""
    (looked.folder / "sub").mkdir()
    monkeypatch.chdir(looked.folder / "sub" if how == "subfolder" else looked.folder)
    if how == "another store":
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'elsewhere/runs.db'}")
    if how == "emptied ledger":
        (looked.folder / "ledger.yaml").write_text("")
    words = [f"study={looked.folder / 'study.yaml'}", *QUICK]
    command("lock", *words, "selection=pca")
    assert looked.summary["run_id"] in command("final", *words, fails=True)


def test_a_look_from_a_subfolder_is_known_beside_the_study(lab, monkeypatch):
    """S7."""
    (lab.folder / "sub").mkdir()
    monkeypatch.chdir(lab.folder / "sub")
    for name in ("lock", "final"):
        command(name, "study=../study.yaml", *QUICK)
    assert len(lab.looks) == 1


def test_a_zip_against_a_server_needs_a_lasting_folder(tmp_path):
    """S7."""
    archive = shutil.make_archive(tmp_path / "project", "zip", copy_checkout(tmp_path / "checkout"))
    port = free_port()
    with serving([sys.executable, "-m", "mlflow", "ui", "--port", port, "--workers", 1], port, tmp_path):
        server = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port}"}
        said = process("mlflow", "run", archive, "--env-manager", "local", cwd=tmp_path, env=server, fails=True)
    assert "workdir=/a/lasting/folder" in said


@pytest.mark.parametrize("note_lost", [False, True])
def test_a_users_files_and_edits_are_kept(looked, once, note_lost):
    """S8."""
    if note_lost:
        shutil.rmtree(looked.folder / ".cohortlock")
    mine = looked.outputs / "figures" / "mine" / "plot.svg"
    mine.parent.mkdir()
    mine.write_text("mine")
    assert f"Files:   {looked.outputs / 'submission'}" in looked("final")
    (looked.outputs / "submission/result.md").write_text("edited")
    folder = Path(re.search(r"Files: +(.*)", looked("final"))[1])
    assert (mine.read_text(), looked.submission["result.md"]) == ("mine", b"edited")
    assert (folder / "result.md").read_bytes() == once.submission["result.md"]


def test_a_copy_without_its_files_writes_nothing_into_the_original(once, looked):
    """S9."""
    before = sorted(once.folder.rglob("*"))
    shutil.rmtree(looked.folder / "mlruns")
    assert "without its files" in looked("final", fails=True)
    assert sorted(once.folder.rglob("*")) == before


def test_runs_on_another_scale_are_not_compared(lab):
    """S10."""
    lab("develop", "study.omics.scale=continuous", "study.omics.insist=true")
    lab("develop")
    assert "standardised / " not in lab("compare")
    lab.lock()
    assert [run.data.params["normalisation"] for run in lab.runs("lock")] == ["capped_cpm"]


def test_a_working_folder_finds_its_store_and_a_deleted_lock_is_named(lab, tmp_path_factory, monkeypatch):
    """S11. `mlflow run` sets the tracking address to a store in the folder where it was typed."""
    with monkeypatch.context() as launched:
        launched.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path_factory.mktemp('typed') / 'mlflow.db'}")
        lock = lab.lock()
        client = lab.client
    assert lock in lab("check")
    client.delete_experiment(client.get_experiment_by_name("trial").experiment_id)
    assert f"{lock} was deleted in MLflow" in lab("final", fails=True)


@pytest.mark.parametrize("name", ["lock.json", "model.json", "config.json"])
def test_an_empty_artifact_is_named(looked, name):
    """S13."""
    (looked.folder / "mlruns/trial" / looked.looks[0]["lock_run_id"] / "artifacts" / name).write_text("")
    assert f"{name} of run" in looked("final", fails=True)


def test_an_absurd_covariate_is_named(lab):
    """S13."""
    lab.samples["age"] = ["1e200", *map(str, range(125))]
    lab.save()
    assert "numeric column 'age': the value is too large" in lab("develop", "study.clinical=[age]", fails=True)


def test_a_limit_on_file_size_stops_final_cleanly_and_loses_nothing(lab):
    """S13."""
    lab.lock()
    for kilobytes in (20, 200):
        words = ["bash", "-c", f'ulimit -f {kilobytes}; exec "$@"', "-", sys.executable, "-m", "cohortlock"]
        said = process(*words, *lab.words("final"), fails=True)
        assert said.startswith("error: ")
        assert "Traceback" not in said
    lab("final")
    assert len(lab.looks) == 1


def test_recipes_that_mlflow_has_purged_still_count(lab):
    """S14."""
    lab("develop", "classifier=svc")
    lab.client.delete_run(lab.runs("develop")[0].info.run_id)
    uri = lab.client.tracking_uri
    process("mlflow", "gc", "--backend-store-uri", uri, env={"MLFLOW_TRACKING_URI": uri})
    lab.lock()
    lab("final")
    assert b"manual runs included: 2" in lab.submission["result.md"]
