"""Checking anyone's four files against the benchmark's contract. No code in them is run here."""

import ast
import csv
import io
import itertools
import re
from collections import Counter
from decimal import Decimal, InvalidOperation
from pathlib import Path

import numpy as np

from cohortlock.errors import listed
from cohortlock.metrics.contract import table_metrics, with_tokens
from cohortlock.metrics.discrimination import auroc
from cohortlock.model.recipe import VIEWS
from cohortlock.report.predictions import COLUMNS, Split
from cohortlock.report.submission import FILES

HEADINGS = {
    "internal": r"(internal|out.of.fold|oof).*au(ro)?c|au(ro)?c.*(internal|out.of.fold|oof)",
    "auroc": r"ext.*au(ro)?c|au(ro)?c.*(ext|cohort 2)",
    "calibration_slope": "slope",
    "calibration_intercept": "intercept",
    "sensitivity": r"\bsens",
    "specificity": r"\bspec(ificity|\b)",
    "ppv": "ppv",
    "npv": "npv",
}
SECTIONS = {  # a pattern for the heading, and patterns for what its text must cover
    "uncertainty": ("uncertain|difference|interval", {"a method": "delong|bootstrap|permutation|hanley|jackknife"}),
    "comparison": ("comparison|conclusion", {"a number": r"\d\.\d"}),
    "methods": (
        "method",
        {"normalisation": "normali[sz]", "feature selection": "selection", "cross-validation": "fold|leave.one"}
        | {"the classifier": "classifier|regression|forest|boost|support vector", "software": "software|python"},
    ),
    "limitations": (
        "limitation",
        {topic: topic for topic in ("ancestry", "adherence", "workflow", "toxicity", "discontinuation")}
        | {"follow-up intensity": "follow.up", "the sample size": "small|sample size"}
        | {"the single external cohort": r"(single|one) (external|validation)"},
    ),
    "integrity declaration": (
        "integrity|declaration",
        {
            "that no external sample was used": r"\bno\b.{0,120}\bsamples?\b.{0,20}\bused",
            "the final evaluation": "final",
        },
    ),
}
Labels = dict[str, int]


def read_files(folder: Path, problems: list[str]) -> dict[str, str]:
    texts = {}
    if extra := sorted(path.name for path in folder.iterdir() if path.name not in FILES):
        problems.append(f"The folder holds more than the four files: {listed(extra)}.")
    for name in FILES:
        try:
            texts[name] = (folder / name).read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            problems.append(f"{name} is {'missing' if isinstance(error, FileNotFoundError) else 'not UTF-8 text'}.")
    problems += [f"{name} is empty." for name, text in texts.items() if not text.strip()]
    problems += [f"{name} holds a private key." for name, text in texts.items() if "PRIVATE KEY-----" in text]
    return {name: text for name, text in texts.items() if text.strip()}


def check_code(texts: dict[str, str], problems: list[str]) -> None:
    try:
        ast.parse(texts.get("analysis.py", ""))
    except (SyntaxError, ValueError) as error:
        problems.append(f"analysis.py is not valid Python: {error}.")
    if environment := texts.get("environment.txt"):
        lines = [line.partition("#")[0].strip() for line in environment.splitlines()]
        if loose := [line for line in lines if line and not re.match(r"[^<>~!=]*(==?|\s)\s*v?\d[^*,]*$", line)]:
            problems.append(f"environment.txt gives no exact version for {listed(loose)}.")
        if not re.search(r"(?i)python\W*(version\W*)?3\.\d+", environment):
            problems.append("environment.txt does not name the Python version.")


def read_rows(text: str, problems: list[str]) -> list[tuple[str, str, str, int, float]]:
    """The rows that can be used; each fault of the others is a problem."""
    header, *rows = (row for row in csv.reader(io.StringIO(text)) if row)
    if header != COLUMNS:
        problems.append(f"predictions.csv must have just the columns {','.join(COLUMNS)}, not {','.join(header)}.")
    usable = []
    for line, row in enumerate(rows if set(COLUMNS) <= set(header) else [], start=2):
        where, cells = f"predictions.csv, line {line}", dict(zip(header, row, strict=False))
        sample, view, split, label, p = (cells.get(column, "") for column in COLUMNS)
        faults = {
            f"{len(row)} cells, not {len(header)}": len(row) != len(header),
            f"the label {label!r} is not 0 or 1": label not in ("0", "1"),
            f"the probability {p!r} is not a plain decimal within [0.000001, 0.999999]": not (
                re.fullmatch(r"\d*\.\d+", p) and 1e-6 <= float(p) <= 0.999999
            ),
        }
        problems += [f"{where}: {fault}." for fault, found in faults.items() if found]
        if not any(faults.values()):
            usable.append((sample, view, split, int(label), float(p)))
    return usable


def check_rows(
    rows: list[tuple[str, str, str, int, float]],
    views: tuple[str, ...],
    expected: dict[str, Labels | tuple[int, int] | None],
    problems: list[str],
) -> list[list[Split]]:
    """`expected` gives each split's labels, or its counts, or nothing. Returns each split's rows for each view."""
    for what, column, allowed in (("models", 1, views), ("splits", 2, tuple(expected))):
        if unknown := sorted({str(row[column]) for row in rows} - set(allowed)):
            problems.append(f"predictions.csv has the {what} {listed(unknown)}; only {listed(allowed)} are allowed.")
    if repeated := [" ".join(key) for key, times in Counter(row[:3] for row in rows).items() if times > 1]:
        problems.append(f"predictions.csv repeats the rows {listed(repeated)}.")
    splits: list[list[Split]] = []
    members = []
    for split, known in expected.items():
        labels = known if isinstance(known, dict) else {row[0]: row[3] for row in reversed(rows) if row[2] == split}
        counts = (sum(labels.values()), len(labels) - sum(labels.values()))
        if (isinstance(known, tuple) and counts != known) or not min(counts):
            problems.append(
                f"{split} has {counts[0]} positive and {counts[1]} negative samples, not {known or 'both'}."
            )
        members.append(set(labels))
        splits.append([])
        for view in views:
            own = {row[0]: row for row in rows if row[1:3] == (view, split)}
            wrong = [sample for sample, row in own.items() if labels.get(sample, row[3]) != row[3]]
            faults = {"no valid row for": labels.keys() - own.keys(), "unknown samples": own.keys() - labels.keys()}
            faults["the wrong label for"] = set(wrong)
            problems += [f"{view}, {split}: {fault} {listed(sorted(ids))}." for fault, ids in faults.items() if ids]
            y, p = (np.array([row[i] for row in own.values()]) for i in (3, 4))
            splits[-1].append(Split(split, list(own), y, p[None]))
    if both := members[0] & members[1]:
        problems.append(f"The samples {listed(sorted(both))} are in both splits.")
    return splits


def check_table(text: str, views: tuple[str, ...], splits: list[list[Split]], problems: list[str]) -> None:
    lines = [
        [cell.strip(" *`") for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))] for line in text.splitlines()
    ]
    start = next(
        (i for i, cells in enumerate(lines) if len(cells) > 4 and re.search("(?i)au(ro)?c", "".join(cells))), None
    )
    if start is None:
        problems.append("result.md has no results table.")
        return
    header = [cell.lower().replace("_", " ") for cell in lines[start]]
    rows = list(itertools.takewhile(lambda cells: len(cells) == len(header), lines[start + 1 :]))
    columns = {
        name: next((i for i, h in enumerate(header) if re.search(pattern, h)), None)
        for name, pattern in HEADINGS.items()
    }
    problems += [f"The results table has no column for {name}." for name, i in columns.items() if i is None]
    for letter, view, internal, external in zip(VIEWS, views, *splits, strict=True):
        row = next(
            (r for r in rows if re.match(rf"(Model )?{letter}\b|{re.escape(view)}", r[0].replace("\\", ""))), None
        )
        if row is None:
            problems.append(f"The results table has no row for {letter} ({view}).")
        elif all(len(set(split.labels)) == 2 for split in (internal, external)):
            right = with_tokens(table_metrics(external.labels, external.probability))
            right["internal"] = float(auroc(internal.labels, internal.probability)[0])
            faults = ((name, _fault(name, row[i], right[name])) for name, i in columns.items() if i is not None)
            problems += [f"The results table, {letter}, {name}: {fault}." for name, fault in faults if fault]


def _fault(name: str, cell: str, right: float | str) -> str | None:
    """A number must round to the recomputed one, to two decimals at least; calibration to six digits."""
    if isinstance(right, str):
        return None if cell == right else f"{cell!r} should be the token {right}"
    try:
        shown = Decimal(cell.replace("\u2212", "-"))
        unit = 10.0 ** int(shown.as_tuple().exponent)
    except (InvalidOperation, ValueError):
        return f"{cell!r} should be {right:.7g}"
    if abs(float(shown) - right) > min(unit / 2, max(0.005, abs(right) * 1e-5)) + 1e-6 * max(1, abs(right)):
        return f"{cell} is reported, but the rows give {right:.7g}"
    few = "calibration" in name and shown and len(shown.as_tuple().digits) < 6 and abs(float(shown) / right - 1) > 5e-6
    return f"{cell} has fewer than 6 significant digits" if few else None


def check_sections(text: str, problems: list[str], *, benchmark: bool) -> None:
    """The limitations' topics are the benchmark's own, so other studies need only the section."""
    pieces = re.split(
        r"(?m)^(#{1,2} .*|#{3,6} (?i:.*(?:uncert|compar|method|limit|integr).*)|\*\*[^*\n]+\*\*:?)$", text
    )
    sections = [(title, " ".join(body.split())) for title, body in zip(pieces[1::2], pieces[2::2], strict=True)]
    for name, (heading, topics) in SECTIONS.items():
        body = " ".join(body for title, body in sections if re.search(heading, title, re.IGNORECASE))
        if not body.strip():
            problems.append(f"result.md has no {name} section.")
        elif benchmark or name != "limitations":
            absent = [topic for topic, pattern in topics.items() if not re.search(pattern, body, re.IGNORECASE)]
            problems += [f"The {name} section of result.md does not state {topic}." for topic in absent]
