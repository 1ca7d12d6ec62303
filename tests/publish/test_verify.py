"""`verify`, on our own submission and on spoiled ones."""

import re
import shutil

import pytest

from lab import command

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


def test_verify_passes_our_submission(finished):
    assert "is valid: 189 rows" in command("verify", finished.outputs / "submission")
    assert "is valid" in finished("verify", finished.outputs / "submission", "execute=true")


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
