"""A lock as it leaves for a collaborator: enough to check, score and report, and nothing of any one subject."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from cohortlock.caveats import Caveat
from cohortlock.core.recipe import Recipe
from cohortlock.core.step import Learned
from cohortlock.errors import CohortlockError, listed
from cohortlock.publish.results import Results, Synopsis
from cohortlock.readers.names import plain
from cohortlock.readers.study import Samples, Study
from cohortlock.seal.lock import Scorer
from cohortlock.seal.record import Record

WITHHELD = ("(withheld)",)  # in place of the study's files, whose names may be samples'
QUOTED = r"""(?<!\w)('[^']*'|"[^"]*")"""


@dataclass(frozen=True)
class Origin:
    """What the lock's makers knew of it."""

    study: Study  # only the question, and how files are laid out
    synopsis: Synopsis
    record: Record
    caveats: tuple[Caveat, ...]
    code: str


@dataclass(frozen=True, eq=False)
class ExportedLock:
    scorer: Scorer
    origin: Origin


def exported(scorer: Scorer, recipe: Recipe, results: Results, ids: Collection[str], code: str) -> ExportedLock:
    """`ids` holds every name of a sample or a subject."""
    reasons = [*_private_parts(scorer.fitted), *(classifier.private for _, classifier in recipe.parts)]
    if reason := next(filter(None, reasons), None):
        raise CohortlockError(
            f"Refused. The lock {scorer.run_id} ({scorer.recipe}) cannot be exported: {reason}. Lock a recipe without "
            "that step, such as the primary one."
        )
    caveats = tuple(replace(caveat, text=_without_ids(caveat.text, ids)) for caveat in results.caveats)
    record = replace(results.record, exported=True)
    origin = Origin(_question(results.study), results.synopsis, record, caveats, code)
    return ExportedLock(replace(scorer, identity=scorer.identity.summary()), origin)


def _private_parts(value: object) -> Iterator[str]:
    if isinstance(value, Learned):
        yield value.private
        value = list(value.stored().values())
    if isinstance(value, list | tuple):
        for part in value:
            yield from _private_parts(part)


def _without_ids(text: str, ids: Collection[str]) -> str:
    """Messages quote the names that they give, so a count that equals an id is left alone."""
    any_id = "|".join(re.escape(name) for name in ids if name)
    has_id = re.compile(rf"(?i)(?<![^\W_])({any_id})(?![^\W_])")
    return re.sub(QUOTED, lambda quoted: "(withheld)" if has_id.search(quoted[0]) else quoted[0], text)


def _question(study: Study) -> Study:
    """Without whatever picks or names samples."""
    own = study.samples
    covariates = {plain(name) for each in study.clinical for name in (each.name, each.column or each.name)}
    return Study(
        study.name,
        Samples(WITHHELD, own.id, own.layout, missing=own.missing, decimal=own.decimal),
        replace(study.omics, files=WITHHELD),
        study.outcome,
        study.clinical,
        title=study.title,
        simulated=study.simulated,
        views=study.views,
        limitations=study.limitations,
        columns=study.columns,
        values={name: meanings for name, meanings in study.values.items() if plain(name) in covariates},
    )


def lone_categories(scorer: Scorer) -> list[Caveat]:
    """The one thing in the file that may point to a person."""
    lone = [
        f"{covariate.name}: {category}"
        for covariate in scorer.profile.covariates
        if isinstance(covariate.values, dict)
        for category, subjects in covariate.values.items()
        if subjects == 1
    ]
    text = (
        f"Only one development subject has {listed(lone)}, so the weight on it hints at that subject's outcome. "
        "Before you share the file, consider joining it to another category under `values`, and locking again."
    )
    return [Caveat("warning", text)] if lone else []
