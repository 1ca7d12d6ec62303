"""Whole working folders that 0.1.0 made: the store, its artifacts and the ledger."""

import json
import tarfile

import pandas as pd
import pytest

from lab import ROOT, command

RECIPES = ["ridge", "lightgbm"]
PREDICTIONS = "outputs/trial/submission/predictions.csv"


@pytest.fixture
def released(tmp_path):
    with tarfile.open(ROOT / "tests/stored/format1/working_folders.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def run(folder, name, *more, fails=False):
    study = [] if any(word.startswith("run_id=") for word in more) else [f"study={folder / 'study.yaml'}"]
    return command(name, *study, f"workdir={folder}", *more, fails=fails)


def summary_of(folder):
    return json.loads((folder / "outputs/trial/summary.json").read_text())


@pytest.mark.parametrize(("recipe", "by_id"), [("ridge", False), ("ridge", True), ("lightgbm", False)])
def test_an_old_lock_gives_the_old_scores_and_predictions(released, recipe, by_id):
    folder = released / f"{recipe}_locked"
    lock = [f"run_id={summary_of(folder)['run_id']}"] if by_id else []
    files = [f"samples={folder / 'new_samples.csv'}", f"omics={folder / 'new_counts.tsv'}"]
    run(folder, "predict", *lock, *files, f"out={folder / 'again.csv'}")
    assert (folder / "again.csv").read_bytes() == (folder / "scores.csv").read_bytes()
    assert "the first look" in run(folder, "final", *lock)
    assert (folder / PREDICTIONS).read_bytes() == (released / f"{recipe}_looked" / PREDICTIONS).read_bytes()
    assert "byte for byte" in run(folder, "reproduce", f"run_id={summary_of(folder)['run_id']}")


@pytest.mark.parametrize("recipe", RECIPES)
def test_an_old_look_is_reproduced_and_a_second_one_refused(released, recipe):
    folder = released / f"{recipe}_looked"
    old, predictions, ledger = summary_of(folder), (folder / PREDICTIONS).read_bytes(), folder / "ledger.yaml"
    entries = ledger.read_bytes()
    assert "byte for byte" in run(folder, "reproduce", f"run_id={old['development_run_id']}")
    said = run(folder, "reproduce", f"run_id={old['run_id']}")
    assert "identical  submission/predictions.csv" in said
    assert "only wording or code has changed" in said
    assert "a reproduction" in run(folder, "final")
    assert (folder / PREDICTIONS).read_bytes() == predictions
    run(folder, "lock", "protocol=quick", "selection=pca")
    said = run(folder, "final", fails=True)
    assert "Refused" in said
    assert old["run_id"] in said
    assert ledger.read_bytes().startswith(entries)
    assert b"kind: look" not in ledger.read_bytes()


def test_an_old_look_is_known_by_the_stores_ids_when_its_fingerprints_are_gone(released):
    folder = released / "ridge_looked"
    counts = pd.read_csv(folder / "counts.tsv", sep="\t", index_col=0)
    (counts * 3 + 1).to_csv(folder / "counts.tsv", sep="\t")
    run(folder, "lock", "protocol=quick")
    assert "already scored" in run(folder, "final", fails=True)
