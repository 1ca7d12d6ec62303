"""The text of a first study file.

The split is not known yet, so the draft names columns and their categories, but no count or range.
"""

import pandas as pd

from cohortlock.readers.drafting.id_columns import is_numeric
from cohortlock.readers.drafting.keys import Drafted, Keys, as_yaml
from cohortlock.readers.drafting.layout_keys import named
from cohortlock.readers.drafting.survey import Survey
from cohortlock.readers.names import plain
from cohortlock.readers.study import MISSING
from cohortlock.readers.study_file import UNCONFIRMED

MOST_LEVELS = 6
MOST_COLUMNS = 40
SITE = r"^((study|clinical|recruit\w*)[ _.]?)?(site|cent(er|re)|hospital|clinic|institution)([ _.]?(id|name|code))?$"


def draft_study(name: str, survey: Survey) -> str:
    rows = survey.rows
    others = [column for column in rows.columns if column != survey.id_column and rows[column].nunique() > 1]
    levels = {column: _levels(rows[column]) for column in others[:MOST_COLUMNS]}
    subjects = named(others, r"(subject|patient|individual|participant|donor).?(id)?$")
    two_valued = [column for column, own in levels.items() if len(own) == 2]
    sites = named(two_valued, "cohort|site|region|cent(er|re)|split|country")
    split = [as_yaml(part) for part in (sites[0], *levels[sites[0]])] if sites else ["COLUMN", "VALUE", "VALUE"]
    subject_line = f"subject: {as_yaml(subjects[0])}" if subjects else "# subject: COLUMN"
    lines = [
        f"# A draft. Fill in `outcome` and `clinical`, decide on `cohorts`, and check each {UNCONFIRMED}.",
        "# The sample table's columns:",
        *(f"#   {as_yaml(column)}: {_described(own)}" for column, own in levels.items()),
        f"name: {as_yaml(name)}",
        "samples:",
        *_lines(survey.samples, 1),
        f"  {subject_line}  # who a sample is from",
        _site_line(rows, others),
        "  # keep: {COLUMN: [VALUE, VALUE]}  # use only these rows, such as the two outcomes or the baseline visit",
        "  # first_by: [COLUMN]  # if a subject has several rows, the first by these columns is the baseline",
        f"omics:{_written_by(survey)}",
        *_lines(survey.omics, 1),
        f"outcome: {{column: {UNCONFIRMED}, positive: {UNCONFIRMED}, negative: {UNCONFIRMED}}}",
        "clinical: []  # columns that the clinic knows at baseline: model A",
        "# The frozen split. Without it, every sample is used for development.",
        "# cohorts: {{column: {}, development: {}, external: {}}}".format(*split),
    ]
    return "\n".join(lines) + "\n"


def draft_external(name: str, survey: Survey) -> str:
    """The block to add to a study file. It names the sheet's columns, and nothing that is in them."""
    lines = [
        f"# Add this to the study file. Its sheet's columns: {as_yaml(list(survey.rows.columns[:MOST_COLUMNS]))}",
        "external:",
        f"  {as_yaml(name)}:",
        "    samples:",
        *_lines(survey.samples, 3),
        f"    omics:{_written_by(survey)}",
        *_lines(survey.omics, 3),
        "    # columns: {ITS COLUMN: THE STUDY'S}",
        "    # values: {COLUMN: {ITS SPELLING: THE STUDY'S}}",
    ]
    return "\n".join(lines) + "\n"


def _site_line(rows: pd.DataFrame, columns: list[str]) -> str:
    sites = [column for column in named(columns, SITE) if not rows[column].map(plain).isin(MISSING).any()]
    if not sites:
        return "  # site: COLUMN  # where a subject was recruited; models are then judged within sites"
    return "  " + Drafted(sites[0], "is this where subjects were recruited? Models are judged within sites.").line(
        "site"
    )


def _lines(keys: Keys, depth: int) -> list[str]:
    return ["  " * depth + drafted.line(key) for key, drafted in keys.items()]


def _written_by(survey: Survey) -> str:
    return f"  # written by {survey.tool}" if survey.tool else ""


def _levels(cells: pd.Series) -> list[str]:
    return sorted(cell for cell in set(cells) if plain(cell) not in MISSING)


def _described(levels: list[str]) -> str:
    if len(levels) <= MOST_LEVELS:
        return as_yaml(levels)
    return "numbers" if is_numeric(levels) else "text"
