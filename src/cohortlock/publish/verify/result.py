"""result.md: its table against the rows, and its sections."""

import itertools
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.metrics.contract import table_metrics, with_tokens
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.views import VIEWS
from cohortlock.publish.verify.rows import Contract, Row


class Section(NamedTuple):
    """Patterns for its heading, and for what its text must state."""

    heading: str
    topics: dict[str, str]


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
METHODS = {
    "normalisation": "normali[sz]",
    "feature selection": "selection",
    "cross-validation": "fold|leave.one",
    "the classifier": "classifier|regression|forest|boost|support vector",
    "software": "software|python",
}
LIMITATIONS = {topic: topic for topic in ("ancestry", "adherence", "workflow", "toxicity", "discontinuation")} | {
    "follow-up intensity": "follow.up",
    "the sample size": "small|sample size",
    "the single external cohort": r"(single|one) (external|validation)",
}
DECLARATION = {
    "that no external sample was used": r"\bno\b.{0,120}\bsamples?\b.{0,20}\bused",
    "the final evaluation": "final",
}
SECTIONS = {
    "uncertainty": Section(
        "uncertain|difference|interval", {"a method": "delong|bootstrap|permutation|hanley|jackknife"}
    ),
    "comparison": Section("comparison|conclusion", {"a number": r"\d\.\d"}),
    "methods": Section("method", METHODS),
    "limitations": Section("limitation", LIMITATIONS),
    "integrity declaration": Section("integrity|declaration", DECLARATION),
}
TITLE = re.compile(r"(?m)^(#{1,2} .*|#{3,6} (?i:.*(?:uncert|compar|method|limit|integr).*)|\*\*[^*\n]+\*\*:?)$")


def check_table(text: str, rows: list[Row], contract: Contract) -> Iterator[str]:
    lines = [
        [cell.strip(" *`") for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))] for line in text.splitlines()
    ]
    from_header = list(itertools.dropwhile(lambda cells: not _is_header(cells), lines))
    if not from_header:
        yield "result.md has no results table."
        return
    header = [cell.lower().replace("_", " ") for cell in from_header[0]]
    table = list(itertools.takewhile(lambda cells: len(cells) == len(header), from_header[1:]))
    columns = {}
    for name, pattern in HEADINGS.items():
        if matching := [position for position, heading in enumerate(header) if re.search(pattern, heading)]:
            columns[name] = matching[0]
        else:
            yield f"The results table has no column for {name}."
    for view, model in zip(VIEWS, contract.models, strict=True):
        named = re.compile(rf"(Model )?{view.letter}\b|{re.escape(model)}")
        cells = next((cells for cells in table if named.match(cells[0].replace("\\", ""))), None)
        if cells is None:
            yield f"The results table has no row for {view.letter} ({model})."
        elif right := _recomputed(rows, model, contract):
            for name, position in columns.items():
                if fault := _fault(name, cells[position], right[name]):
                    yield f"The results table, {view.letter}, {name}: {fault}."


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 4 and bool(re.search("(?i)au(ro)?c", "".join(cells)))


def _recomputed(rows: list[Row], model: str, contract: Contract) -> dict[str, float | str]:
    """Empty unless both splits have both outcomes."""

    def arrays(split: str) -> tuple[Ints, Floats]:
        own = {row.sample: row for row in rows if (row.model, row.split) == (model, split)}.values()
        return np.array([row.label for row in own]), np.array([row.probability for row in own])

    internal_labels, out_of_fold = arrays(contract.internal.name)
    labels, probability = arrays(contract.external.name)
    if len(set(internal_labels)) < 2 or len(set(labels)) < 2:
        return {}
    return with_tokens(table_metrics(labels[None], probability[None])) | {
        "internal": float(auroc(internal_labels, out_of_fold))
    }


def _fault(name: str, cell: str, right: float | str) -> str | None:
    """A number must round to the recomputed one, to two decimals at least; calibration to six digits."""
    if isinstance(right, str):
        return None if cell == right else f"{cell!r} should be the token {right}"
    try:
        shown = Decimal(cell.replace("\u2212", "-"))
        last_place = 10.0 ** int(shown.as_tuple().exponent)
    except (InvalidOperation, ValueError):
        return f"{cell!r} should be {right:.7g}"
    rounding = min(last_place / 2, max(0.005, abs(right) * 1e-5))
    if abs(float(shown) - right) > rounding + 1e-6 * max(1, abs(right)):
        return f"{cell} is reported, but the rows give {right:.7g}"
    few_digits = bool(shown) and len(shown.as_tuple().digits) < 6 and abs(float(shown) / right - 1) > 5e-6
    return f"{cell} has fewer than 6 significant digits" if "calibration" in name and few_digits else None


def check_sections(text: str, *, benchmark: bool) -> Iterator[str]:
    """The limitations' topics are the benchmark's own, so other studies need only the section."""
    pieces = TITLE.split(text)
    bodies = list(zip(pieces[1::2], pieces[2::2], strict=True))
    for name, section in SECTIONS.items():
        body = " ".join(
            word for title, own in bodies if re.search(section.heading, title, re.I) for word in own.split()
        )
        if not body:
            yield f"result.md has no {name} section."
        elif benchmark or name != "limitations":
            for topic, pattern in section.topics.items():
                if not re.search(pattern, body, re.I):
                    yield f"The {name} section of result.md does not state {topic}."
