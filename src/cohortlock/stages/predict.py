"""`predict`: score new, unlabelled samples with a lock."""

import dataclasses

import pandas as pd

from cohortlock.config import Config
from cohortlock.data.checks import check_categories, check_measurements
from cohortlock.data.ids import match_ids
from cohortlock.data.source import open_source
from cohortlock.data.study_file import build_study
from cohortlock.errors import CohortlockError, listed
from cohortlock.model.batch import Data
from cohortlock.report.predictions import csv_text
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
    lock = find_lock(session)
    study, fitted = build_study(lock.config["study"], "The lock's study"), lock.fitted
    samples = dataclasses.replace(study.samples, files=(str(user_path(options.samples)),))
    omics = dataclasses.replace(study.omics, files=(str(user_path(options.omics)),), batch=None, panel=None)
    source = open_source(dataclasses.replace(study, samples=samples, omics=omics), user_path("."))
    rows = source.sample_table()
    if rows.empty or rows.index.has_duplicates:
        raise CohortlockError(f"{options.samples} must list each new sample once.")
    _refuse_sealed(session, lock, rows.index)
    block, clinical = source.measurements(rows.index, rows.index), source.covariates(rows, fitted.levels)
    for note in check_measurements(block, omics) + check_categories(clinical, fitted.levels):
        say(f"note: {note}")
    scored = fitted.predict(Data(block.values, block.features, fitted.scale, clinical))
    cells = ([f"{p:.8f}" for p in probability] for probability in scored.values())
    text = csv_text([["sample_title", *study.views], *zip(block.samples, *cells, strict=True)])
    if out:
        out.write_bytes(text.encode())
    else:
        print(text, end="")
    simulated = " It was fitted to SIMULATED data." * study.simulated
    say(f"Scored {len(rows)} samples with the lock {lock.run_id}.{simulated}")


def _refuse_sealed(session: Session, lock: Lock, ids: pd.Index) -> None:
    looked = any(same_lock(entry["lock"], lock.identity) for entry in ledger_of(session).entries())
    if not looked and not lock.config["study"]["simulated"] and (sealed := match_ids(list(ids), lock.external_ids)):
        raise CohortlockError(
            f"The samples {listed(sorted(sealed))} belong to the external cohort, which is still sealed for this lock. "
            "Only `final` may score them."
        )
