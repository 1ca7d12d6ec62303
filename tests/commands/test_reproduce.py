"""`reproduce`, and the stores that it must work with."""

import re
import sys

import pytest

from lab import Lab, copy_checkout, free_port, process, serving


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
        assert "* capped_cpm" in lab("compare")
        lab.lock("classifier=svc")
        assert "Refused" in lab("final", fails=True)
        assert (lab.folder / "mlartifacts").exists() == through_server
    assert lab.predictions["predicted_probability"].equals(finished.predictions["predicted_probability"])
