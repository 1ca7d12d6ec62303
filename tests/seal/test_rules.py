"""The seal's rules, on values alone: no store, no files."""

from dataclasses import replace

import numpy as np
import pytest

from cohortlock.core.data import Measurements
from cohortlock.data.simulate import Simulation, simulate
from cohortlock.errors import CohortlockError
from cohortlock.readers.study import Omics, Outcome, Samples, Study
from cohortlock.seal.entries import CheckEntry, LookEntry
from cohortlock.seal.findings import Check
from cohortlock.seal.known_samples import Search, known_samples
from cohortlock.seal.ledger import Ledger
from cohortlock.seal.lock import LockIdentity
from cohortlock.seal.record import Record
from cohortlock.seal.rules import History, declared, history_of, is_recorded, refuse_second_look

STUDY = Study("s", Samples(("s",), "id"), Omics(("o",), "long", "counts"), Outcome("y", "good", "bad"))
RENAMED = replace(STUDY, name="other", outcome=Outcome("z", "yes", "no"))
LOCK = LockIdentity("recipe", "data", [0.25, 0.5])
OTHER_LOCK = replace(LOCK, recipe="another")
RECORD = Record(("one",), None, True, 1, 50, False)
IDS = [f"s{i}" for i in range(20)]
LABELS = np.arange(20) % 2


def samples(seed):
    counts = simulate(Simulation(seed=seed, genes=300))[1][:20]
    return Measurements(counts.to_numpy(float), list(counts), "counts", {})


DEVELOPMENT = samples(0)
EXTERNAL = samples(1)
LOOK = LookEntry(
    time="2026-01-01T00:00:00+00:00",
    look="first",
    study="s",
    outcome=("y", "good", "bad"),
    recipe="ridge",
    run_id="the-look",
    lock_run_id="the-lock",
    code="commit 0",
    record=RECORD,
    lock=LOCK,
    external_data="digest",
    external=known_samples(IDS, EXTERNAL, LABELS),
    development=known_samples(IDS, DEVELOPMENT, LABELS),
)
CHECK = CheckEntry(
    time=LOOK.time,
    study="s",
    lock_run_id="the-lock",
    refused=("scale",),
    lock=LOCK,
    external=known_samples(IDS, EXTERNAL, None),
)


def history_for(entries, study, data, labels):
    return history_of(entries, study, Search([f"new{i}" for i in range(len(data.values))], data), labels)


def test_two_rare_outcomes_are_not_one():
    """S12."""
    look = replace(LOOK, external=known_samples(IDS, EXTERNAL, (np.arange(20) < 2) * 1))
    assert history_for([look], RENAMED, EXTERNAL, (np.arange(20) >= 18) * 1) == History(other_outcomes=[look])


def test_new_samples_have_no_history_and_may_be_scored():
    history = history_for([LOOK], STUDY, samples(2), LABELS)
    assert history == History(other_cohorts=[LOOK])
    assert refuse_second_look(history, LOCK) is None


@pytest.mark.parametrize(
    ("study", "data", "labels"),
    [
        (STUDY, EXTERNAL, None),
        (STUDY, EXTERNAL.take([7]), LABELS[[7]]),
        (STUDY, EXTERNAL, np.arange(20) // 10),
        (RENAMED, EXTERNAL, LABELS),
        (RENAMED, EXTERNAL, 1 - LABELS),
    ],
)
def test_an_outcome_is_known_by_its_name_or_by_its_labels(study, data, labels):
    assert history_for([LOOK], study, data, labels) == History(looks=[LOOK])


def test_another_outcome_is_allowed_and_counted():
    history = history_for([LOOK], RENAMED, EXTERNAL, np.arange(20) // 10)
    refuse_second_look(history, OTHER_LOCK)
    record = declared(RECORD, history, OTHER_LOCK, Check(()), simulated=False)
    assert (record.other_outcomes, record.post_hoc) == (1, False)


@pytest.mark.parametrize(
    ("data", "lock", "cause"),
    [
        (EXTERNAL, OTHER_LOCK, "already scored, with another lock"),
        (EXTERNAL, LOCK, "external data have changed"),
        (EXTERNAL, replace(LOCK, predictions=[0.3, 0.5]), "other predictions"),
        (DEVELOPMENT, OTHER_LOCK, "were the development cohort"),
    ],
)
def test_a_second_look_is_refused_with_its_cause_and_would_be_post_hoc(data, lock, cause):
    history = history_for([LOOK], STUDY, data, LABELS)
    with pytest.raises(CohortlockError, match=f"{cause}.*the-look"):
        refuse_second_look(history, lock)
    record = declared(RECORD, history, lock, Check(()), simulated=True)
    assert record.post_hoc
    assert record.sealed


def test_only_the_same_lock_on_the_same_data_reproduces_a_look():
    history = History(looks=[LOOK])
    assert history.reproduced_by(LOCK, "digest") == LOOK
    assert history.reproduced_by(LOCK, "changed") is None
    assert history.reproduced_by(OTHER_LOCK, "digest") is None


def test_a_check_spends_no_look_but_is_declared():
    history = history_for([CHECK], STUDY, EXTERNAL, LABELS)
    refuse_second_look(history, OTHER_LOCK)
    record = declared(RECORD, history, OTHER_LOCK, Check(()), simulated=False)
    assert (record.checks, record.checks_with_other_locks, record.mended) == (1, 1, ("scale",))
    assert is_recorded(replace(CHECK, time="later"), [CHECK])
    assert not is_recorded(replace(CHECK, lock=OTHER_LOCK), [CHECK])


def test_the_ledger_gives_back_what_was_appended(tmp_path):
    ledger = Ledger((tmp_path / "ledger.yaml",))
    ledger.append(CHECK)
    ledger.append(LOOK)
    assert ledger.entries() == [CHECK, LOOK]
