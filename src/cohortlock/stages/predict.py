"""`predict`: score new, unlabelled samples with a lock."""

import dataclasses
from typing import Any

import pandas as pd

from cohortlock.caveats import Caveat, gravest_first
from cohortlock.config import Config
from cohortlock.data.checks import check_measurements
from cohortlock.data.cohort import Unlabelled
from cohortlock.data.ids import match_ids
from cohortlock.data.remarks import reading_remarks
from cohortlock.data.source import open_source
from cohortlock.data.study_file import build_study
from cohortlock.errors import CohortlockError, listed
from cohortlock.model.batch import Data
from cohortlock.report.predictions import csv_text
from cohortlock.seal.check import check_external
from cohortlock.stages.lock import Lock, find_lock
from cohortlock.stages.seal import ledger_of
from cohortlock.stages.session import Session, say
from cohortlock.tracking.ledger import same_lock
from cohortlock.tracking.workspace import user_path


def main(config: Config) -> None:
    options = config.options
    if not (options.samples and options.omics):
        raise CohortlockError("Name the new files, laid out as the study's: cohortlock predict samples=FILE omics=FILE")
    out = user_path(options.out) if options.out else None
    if out and out.exists():
        raise CohortlockError(f"{out} exists. Name a new file with out=.")
    session = Session.open(config)
    session, lock = find_lock(session)
    study, fitted = build_study(lock.config["study"], "The lock's study"), lock.fitted
    samples = dataclasses.replace(study.samples, files=(str(user_path(options.samples)),))
    omics = dataclasses.replace(study.omics, files=(str(user_path(options.omics)),), batch=None, panel=None)
    respellings: dict[str, Any] = {"columns": session.study.columns, "values": session.study.values}
    source = open_source(dataclasses.replace(study, samples=samples, omics=omics, **respellings), user_path("."))
    rows = source.sample_table()
    if rows.empty or rows.index.has_duplicates:
        raise CohortlockError(f"{options.samples} must list each new sample once.")
    _refuse_sealed(session, lock, rows.index)
    block, clinical = source.measurements(rows.index, rows.index), source.covariates(rows, fitted.levels)
    notes = [Caveat("note", note) for note in check_measurements(block, omics)]
    scored = fitted.predict(Data(block.values, block.features, fitted.scale, clinical))
    new = Unlabelled(rows, clinical, block)
    for caveat in gravest_first(_compared(session, lock, new) + reading_remarks(source, new, "external") + notes):
        say(str(caveat))
    cells = ([f"{p:.8f}" for p in probability] for probability in scored.values())
    text = csv_text([["sample_title", *study.views], *zip(block.samples, *cells, strict=True)])
    if out:
        out.write_bytes(text.encode())
    else:
        print(text, end="")
    simulated = " It was fitted to SIMULATED data." * study.simulated
    say(f"Scored {len(rows)} samples with the lock {lock.run_id}.{simulated}")


def _compared(session: Session, lock: Lock, new: Unlabelled) -> list[Caveat]:
    """The check's findings on new samples. No look is at stake, so a grave one only warns."""
    folder = session.folder
    if not all((folder / file).exists() for file in session.study.files) or session.digest != lock.identity["data"]:
        return [Caveat("warning", "The lock's development data are not at hand, so these samples are unchecked.")]
    out_of_fold = lock.development.chosen.probability[:, 0]
    return check_external(session.study, lock.fitted, out_of_fold, session.cohort, new).caveats(accepted=())


def _refuse_sealed(session: Session, lock: Lock, ids: pd.Index) -> None:
    looks = [entry for entry in ledger_of(session).entries() if entry["kind"] == "look"]
    looked = any(same_lock(look["lock"], lock.identity) for look in looks)
    if not looked and not lock.config["study"]["simulated"] and (sealed := match_ids(list(ids), lock.external_ids)):
        raise CohortlockError(
            f"The samples {listed(sorted(sealed))} belong to the external cohort, which is still sealed for this lock. "
            "Only `final` may score them."
        )
