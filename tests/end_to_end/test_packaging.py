"""Installing in new environments. These tests need the package index."""

import shutil
import sys

import pytest

from lab import FOUR, ROOT, Lab, commit, copy_checkout, free_port, process, serving

UV = [sys.executable, "-m", "uv", "--quiet"]


def environment(folder, *requirements):
    process(*UV, "venv", "--python", sys.executable, folder)
    process(*UV, "pip", "install", "--python", folder / "bin/python", *requirements)
    return folder / "bin"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    checkout = copy_checkout(tmp_path_factory.mktemp("git") / "project.git")
    commit(checkout)
    return checkout


def test_the_submission_alone_reproduces_itself_in_a_new_environment(lab, tmp_path_factory):
    lab("run", "open_external=true")
    folder = tmp_path_factory.mktemp("reviewer")
    for file in [*(lab.outputs / "submission").iterdir(), lab.folder / "samples.csv", lab.folder / "counts.tsv"]:
        shutil.copy(file, folder)
    python = environment(tmp_path_factory.mktemp("venv"), "--no-deps", "-r", folder / "environment.txt") / "python"
    for name in ("predictions.csv", "result.md"):
        (folder / name).write_text("stale")
    process(python, "analysis.py", cwd=folder)
    assert {name: (folder / name).read_bytes() for name in FOUR} == lab.submission
    assert len(list(folder.iterdir())) == 6


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_in_an_empty_folder(repository, tmp_path, origin):
    process(*UV, "build", "--wheel", "--out-dir", tmp_path / "dist", repository)
    target = next((tmp_path / "dist").glob("*.whl")) if origin == "wheel" else f"git+{repository.as_uri()}"
    programs = environment(tmp_path / "venv", "--constraints", ROOT / "environment.txt", target)
    (empty := tmp_path / "empty").mkdir()
    process(programs / "cohortlock", "run", "protocol=quick", "study.simulation.genes=300", "n_jobs=1", cwd=empty)
    assert sorted(path.name for path in (empty / "outputs/demo/submission").iterdir()) == FOUR
    assert ("<dd>commit " in (empty / "outputs/demo/report.html").read_text()) == (origin == "git")
    if origin == "wheel":
        validates_a_lock_whose_folder_is_gone(programs / "cohortlock", tmp_path)


def validates_a_lock_whose_folder_is_gone(installed, tmp_path):
    lab = Lab(tmp_path / "ours")
    theirs = lab.collaborator(tmp_path / "theirs")
    lab.lock()
    lab("export", f"out={theirs.folder / 'lock.json'}")
    lab("final")
    expected = lab.summary["metrics"]["external"]
    shutil.rmtree(lab.folder)
    process(installed, "validate", "lock.json", "study=study.yaml", cwd=theirs.folder)
    assert theirs.summary["metrics"] == {"external": expected}


def test_mlflow_run_from_a_git_address_keeps_its_results(repository, tmp_path):
    lab, port = Lab(tmp_path), free_port()
    daemon = [
        "git",
        "daemon",
        "--listen=127.0.0.1",
        f"--port={port}",
        "--export-all",
        f"--base-path={repository.parent}",
    ]
    run = ["mlflow", "run", f"git://127.0.0.1:{port}/project.git", "--env-manager", "local", "-P", "study=study.yaml"]
    with serving(daemon, port, tmp_path, http=False):
        process(*run, "-P", "overrides=protocol=quick open_external=true n_jobs=1", cwd=tmp_path)
    assert (sorted(lab.submission), len(lab.looks)) == (FOUR, 1)
