"""A cohort that the study declares, before anything of it is read but its ids and the names of its features."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from cohortlock.caveats import Caveat
from cohortlock.core.clinical import Levels
from cohortlock.core.data import Scale
from cohortlock.errors import CohortlockError
from cohortlock.readers.cohort import Cohort, Unlabelled
from cohortlock.readers.feature_names import match_features
from cohortlock.readers.remarks import reading_remarks
from cohortlock.readers.samples import rows_in
from cohortlock.readers.source import Source, open_source
from cohortlock.readers.study import Study
from cohortlock.readers.validity import check_cohort, check_ids, check_measurements

Read = TypeVar("Read", bound=Unlabelled)


@dataclass(frozen=True, eq=False)
class ExternalCohort:
    name: str
    source: Source
    development_scale: Scale
    features: tuple[str, ...] = ()  # under development's names, if it has files of its own
    id_map: Path | None = None

    @property
    def own_files(self) -> bool:
        return self.source.study.cohorts is None

    def ids(self) -> list[str]:
        study = self.source.study
        rows = self.source.table
        split = {study.cohorts.column: (self.name,)} if study.cohorts else {}
        for column, values in (study.samples.keep | split).items():
            rows = rows[rows_in(rows, column, values)]
        return sorted(rows.index)

    def unlabelled(self, levels: Levels) -> tuple[Unlabelled, list[Caveat]]:
        """With remarks on how it was read."""
        study = self.source.study
        cohort = self.source.unlabelled("external", levels)
        check_ids(cohort.ids, study)
        expected = study.expected.external
        if expected and sum(expected) != len(cohort.ids):
            raise CohortlockError(
                f"The external cohort has {len(cohort.ids)} subjects, but `expected.external` is {list(expected)}."
            )
        remarks = check_measurements(cohort.omics, study.omics) + reading_remarks(self.source, cohort, "external")
        return self.for_the_model(cohort), remarks + self.matching_notes()

    def labelled(self, levels: Levels) -> tuple[Cohort, list[Caveat]]:
        cohort = self.source.cohort("external", levels)
        return self.for_the_model(cohort), check_cohort(cohort, self.source.study, "external")

    def matching_notes(self) -> list[Caveat]:
        renamed = sum(theirs != ours for theirs, ours in (self.source.features or {}).items())
        text = f"{renamed:,} external features were matched by version or by `id_map`."
        return [Caveat("note", text)] if renamed else []

    def for_the_model(self, cohort: Read) -> Read:
        """Across scales only the order of the values counts, so an absent gene is unknown and not a count of 0."""
        same_scale = cohort.data.scale == self.development_scale
        return cohort if same_scale else replace(cohort, data=replace(cohort.data, scale="continuous"))

    def matched_to(self, development: list[str], id_map: Path | None, key: str) -> "ExternalCohort":
        """With its features under these names of development's. `key` is the setting that names an `id_map`."""
        source = self.source
        theirs = source.measurements(self.ids(), source.table.index).features
        matched = match_features(theirs, development, id_map, key)
        if any(their != our for their, our in matched.items()):
            source = replace(source, features=matched)
        return replace(self, source=source, features=tuple(matched.values()), id_map=id_map)


def open_external(study: Study, name: str, folder: Path, development: list[str]) -> ExternalCohort:
    """One with files of its own. `development` lists that cohort's features."""
    source = replace(open_source(study.of_external(name), folder), absent_covariates_are_blank=True)
    file = study.external[name].id_map
    id_map = folder / Path(file).expanduser() if file else None
    return ExternalCohort(name, source, study.omics.scale).matched_to(development, id_map, f"external.{name}.id_map")
