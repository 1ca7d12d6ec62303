"""The ledger's file, as version control and accidents leave it."""

import re
import subprocess
from dataclasses import replace

import pytest

from cohortlock.errors import CohortlockError
from cohortlock.seal.ledger import Ledger

from lab import ROOT

OLD = (ROOT / "tests/stored/format1/ledger.yaml").read_text()


def entries_of(folder, text):
    (folder / "ledger.yaml").write_text(text)
    return Ledger((folder / "ledger.yaml",)).entries()


def merged(folder, base, ours, theirs, *options):
    for name, text in {"base": base, "ours": ours, "theirs": theirs}.items():
        (folder / name).write_text(text)
    words = ["git", "merge-file", "-p", *options, "ours", "base", "theirs"]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True).stdout


@pytest.mark.parametrize("options", [["--union"], []])
@pytest.mark.parametrize("released", [True, False])
def test_a_merge_of_two_branches_keeps_both_looks(tmp_path, options, released):
    """S13."""
    [look] = entries_of(tmp_path, OLD)
    other = replace(look, time="2099" + look.time[4:], run_id="another")
    sides = [OLD, OLD.replace(look.time, other.time).replace(look.run_id, other.run_id)]
    if not released:
        for side, entry in enumerate([look, other]):
            Ledger((tmp_path / f"{side}.yaml",)).append(entry)
            sides[side] = (tmp_path / f"{side}.yaml").read_text()
    assert entries_of(tmp_path, merged(tmp_path, OLD.splitlines()[0] + "\n", *sides, *options)) == [look, other]


@pytest.mark.parametrize("text", [OLD[:700], OLD[: OLD.index("development:")], re.sub(r"time:.*\n", "", OLD), "--- 3"])
def test_a_damaged_ledger_is_named(tmp_path, text):
    """S13."""
    with pytest.raises(CohortlockError, match="is damaged"):
        entries_of(tmp_path, text)
