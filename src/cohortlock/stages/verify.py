"""`verify`: check anyone's submission against the contract."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from cohortlock.config import Config
from cohortlock.data.samples import baseline_of, labels_of, visits_of
from cohortlock.data.study import Study
from cohortlock.data.study_file import build_study, read_study_file
from cohortlock.errors import CohortlockError
from cohortlock.report.predictions import spreadsheet_text
from cohortlock.report.verification import check_code, check_rows, check_sections, check_table, read_files, read_rows
from cohortlock.stages.session import Session, study_path
from cohortlock.tracking.workspace import user_path


def main(config: Config) -> None:
    if not config.options.folder or not (folder := user_path(config.options.folder)).is_dir():
        raise CohortlockError("Name the folder that holds the four files: cohortlock verify FOLDER")
    session = Session.open(config) if config.typed("study") else None
    problems: list[str] = []
    texts = read_files(folder, problems)
    rows = read_rows(texts["predictions.csv"], problems) if "predictions.csv" in texts else []
    benchmark = build_study(read_study_file(study_path("gse129705"), {}), "gse129705")
    views, expected = _from_study(session) if session else _from_rows(rows, benchmark)
    splits = check_rows(rows, views, expected, problems) if "predictions.csv" in texts else None
    if "result.md" in texts:
        if splits:
            check_table(texts["result.md"], views, splits, problems)
        check_sections(texts["result.md"], problems, benchmark=tuple(expected) == benchmark.splits)
    check_code(texts, problems)
    if config.options.execute and "analysis.py" in texts:
        data = session.folder if session else config.options.data_dir and user_path(config.options.data_dir)
        problems += _execute(folder, data or None)
    if problems:
        raise CohortlockError("\n  - ".join([f"{folder} has {len(problems)} violations:", *problems]))
    labels = "" if session else " Labels were not checked against a study; add study= for that."
    print(f"{folder} is valid: {len(rows)} rows, and the results table matches them.{labels}")


def _from_study(session: Session) -> tuple[tuple[str, ...], dict[str, Any]]:
    study, table, expected = session.study, session.source.sample_table(), {}
    if not study.cohorts:
        raise CohortlockError(f"The study {study.name!r} has no external cohort, so it has no submission.")
    for split, visits in zip(study.splits, (session.visits, visits_of(table, study, "external")), strict=True):
        rows = baseline_of(visits, study)
        expected[split] = dict(zip(map(spreadsheet_text, rows.index), labels_of(rows, study).tolist(), strict=True))
    return study.views, expected


def _from_rows(rows: list[Any], benchmark: Study) -> tuple[tuple[str, ...], dict[str, Any]]:
    """The benchmark's contract, unless the rows use none of its split names and are complete under their own."""
    views, splits = (tuple(dict.fromkeys(row[column] for row in rows)) for column in (1, 2))
    if set(splits) & set(benchmark.splits) or not rows:
        counts = (benchmark.expected.development, benchmark.expected.external)
        return benchmark.views, dict(zip(benchmark.splits, counts, strict=True))
    views = views if len(views) == 3 and not set(views[:2]) & set(Study.views) else Study.views
    return views, dict.fromkeys(splits if len(splits) == 2 and not set(splits) & set(Study.splits) else Study.splits)


def _execute(folder: Path, data: Path | None) -> list[str]:
    """Run the script alone in a scratch folder, in this Python, and compare what it writes."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(folder / "analysis.py", scratch)
        command = [sys.executable, "analysis.py", *(["--data", str(data)] if data else [])]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
        if done.returncode:
            return [f"analysis.py failed: {done.stderr.strip()[-500:]}"]
        pairs = {name: (folder / name, Path(scratch) / name) for name in ("predictions.csv", "result.md")}
        return [
            f"analysis.py does not reproduce {name}."
            for name, (given, made) in pairs.items()
            if not (given.is_file() and made.is_file() and given.read_bytes() == made.read_bytes())
        ]
