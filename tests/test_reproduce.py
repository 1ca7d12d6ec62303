"""`reproduce` and `verify`, and the stores that they must work with."""

import re
import shutil
import sys

import pytest

from lab import Lab, command, copy_checkout, free_port, process, serving


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("finished"))
    lab.study |= {
        "views": ["serostatus_only", "expression_only", "combined"],
        "splits": ["internal_oof_c1", "external_c2"],
    }
    lab.save()
    lab("run", "open_external=true")
    return lab


def test_mlflow_reproduces_after_conf_is_edited_and_the_folder_moved(tmp_path):
    before, after = copy_checkout(tmp_path / "before"), tmp_path / "after, moved"
    lab, run = Lab(before), ["mlflow", "run", ".", "--env-manager", "local"]
    threads = {"OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"}
    process(
        *run, "-P", "study=study.yaml", "-P", "overrides=protocol=quick open_external=true", cwd=before, env=threads
    )
    reproduce = [*run, "-e", "reproduce", "-P", f"run_id={lab.summary['run_id'][:10]}"]
    lab.folder = before.rename(after)
    for file in ("selection/moderated_t.yaml", "protocol/default.yaml"):
        (after / "conf" / file).write_text(
            (after / "conf" / file).read_text().replace("k: 200", "k: 7").replace("42", "1")
        )
    assert "byte for byte" in process(*reproduce, cwd=after, env=dict.fromkeys(threads, "1"))
    lab.counts.loc["C1-3-BL", lab.counts.sum().idxmax()] += 1000
    lab.save()
    said = process(*reproduce, cwd=after, fails=True)
    assert "The data file counts.tsv has changed" in said
    assert re.search(r"largest change in a probability is 0\.0*[1-9]", said)
    assert not before.exists()


def test_a_development_run_reproduces_and_a_wrong_id_is_named(finished):
    assert "byte for byte" in finished("reproduce", f"run_id={finished.summary['development_run_id'][:8]}")
    assert "no run's ID starts with it" in finished("reproduce", "run_id=zzz", fails=True)


def test_changed_external_data_are_not_scored(finished, tmp_path):
    lab = finished.moved_to(tmp_path / "work")
    lab.counts.loc["C2-40-BL", "SIM000001"] += 1
    lab.save()
    assert "external data differ" in lab("reproduce", f"run_id={lab.summary['run_id']}", fails=True)


def test_a_changed_library_is_named(finished, tmp_path):
    lab = finished.moved_to(tmp_path / "work")
    for config in lab.folder.glob("mlruns/trial/*/artifacts/config.json"):
        config.write_text(re.sub(r'"numpy": "[^"]+"', '"numpy": "1.0"', config.read_text()))
    assert "The library numpy was 1.0" in lab("reproduce", f"run_id={lab.summary['run_id']}")


@pytest.mark.parametrize("through_server", [True, False])
def test_with_a_server_that_was_started_first(lab, finished, monkeypatch, through_server):
    port = free_port()
    with serving([sys.executable, "-m", "mlflow", "ui", "--port", port, "--workers", 1], port, lab.folder):
        if through_server:
            monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        lab("run")
        lab("final")
        assert "byte for byte" in lab("reproduce", f"run_id={lab.summary['run_id']}")
        assert "* log_cpm" in lab("compare")
        lab.lock("classifier=svc")
        assert "Refused" in lab("final", fails=True)
        assert (lab.folder / "mlartifacts").exists() == through_server
    assert lab.predictions["predicted_probability"].equals(finished.predictions["predicted_probability"])


def test_verify_passes_our_submission(finished):
    assert "is valid: 189 rows" in command("verify", finished.outputs / "submission")
    assert "is valid" in finished("verify", finished.outputs / "submission", "execute=true")


FAULTS = [
    ("environment.txt", None, None, "environment.txt is missing"),
    ("extra.txt", "", "more", "more than the four files"),
    ("environment.txt", r"numpy==", "numpy>=", "no exact version"),
    ("environment.txt", r"# Python.*", "", "Python version"),
    ("analysis.py", r"\Z", "def (", "not valid Python"),
    ("analysis.py", r"\Z", "# -----BEGIN PRIVATE KEY-----", "private key"),
    ("predictions.csv", r"sample_title", "sample", "just the columns"),
    ("predictions.csv", r"C1-1-BL.*\n", "", "no valid row for 'C1-1-BL'"),
    ("predictions.csv", r"C1-1-BL.*\n", r"\g<0>\g<0>", "repeats the rows"),
    ("predictions.csv", r"C1-1-BL", "C1-1-MO3", "unknown samples 'C1-1-MO3'"),
    ("predictions.csv", r"c1,1,", "c1,0,", "wrong label"),
    ("predictions.csv", r"c1,1,", "c1,yes,", "not 0 or 1"),
    ("predictions.csv", r"0\.\d{8}", "1.0", "within [0.000001, 0.999999]"),
    ("predictions.csv", r"0\.\d{8}", "1e-06", "not a plain decimal"),
    ("predictions.csv", r"0\.\d{8}", "nan", "not a plain decimal"),
    ("predictions.csv", r",combined,", ",both,", "the models 'both'"),
    ("result.md", r"(\(combined\) \| [\d.]+ \| [\d.]+ \| )[\d.]+", r"\g<1>0.123456", "C, auroc: 0.123456 is reported"),
    ("result.md", r"(serostatus_only\)( \| [\d.]+){3} \| -?\d+\.\d)\d+", r"\1", "A, calibration_slope"),
    ("result.md", r"[\d.]+ \|\n\n", "undefined |\n\n", "C, npv: 'undefined' should be"),
    ("result.md", r"\| B .*\n", "", "no row for B"),
    ("result.md", r"(?s)## 6.*", "", "no integrity declaration section"),
    ("result.md", r"Ancestry", "Height", "does not state ancestry"),
]


@pytest.mark.parametrize(("file", "pattern", "replacement", "message"), FAULTS)
def test_verify_catches_a_planted_fault(finished, tmp_path, file, pattern, replacement, message):
    path = shutil.copytree(finished.outputs / "submission", tmp_path / "copy") / file
    if pattern is None:
        path.unlink()
    else:
        path.write_text(re.sub(pattern, replacement, path.read_text() if path.exists() else "", count=1))
    assert message in finished("verify", path.parent, fails=True)


def test_verify_lists_every_fault_and_runs_nothing_unasked(finished, tmp_path):
    folder = shutil.copytree(finished.outputs / "submission", tmp_path / "copy")
    (folder / "analysis.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "environment.txt").unlink()
    (folder / "notes").mkdir()
    assert "2 violations" in command("verify", folder, fails=True)
    assert not (tmp_path / "ran").exists()
    assert "does not reproduce predictions.csv" in command("verify", folder, "execute=true", fails=True)
