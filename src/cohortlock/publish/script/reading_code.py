"""The code of analysis.py that reads the cohorts, written for how their files were found to be."""

from typing import NamedTuple

from cohortlock.publish.script.omics_code import omics_statements
from cohortlock.publish.script.sample_code import SampleCode
from cohortlock.publish.script.source_text import INDENT, enclosed
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.identity import cohort_digest
from cohortlock.readers.source import Source
from cohortlock.readers.study import Role


class ReadingCode(NamedTuple):
    functions: list[str]
    development: str  # the call that reads this cohort
    external: str
    features: dict[str, object]  # the constants that list which to keep


def reading_code(both: tuple[Source, Source], development: Cohort, external: Cohort) -> ReadingCode:
    """One function if the same statements read both cohorts, and otherwise one for each."""
    cohorts: dict[Role, Cohort] = {"development": development, "external": external}
    sources = dict(zip(cohorts, both, strict=True))
    features: dict[str, object] = {}
    samples = {role: SampleCode(sources[role], cohort, role) for role, cohort in cohorts.items()}
    bodies = {}
    for role, cohort in cohorts.items():
        source = sources[role]
        statements = [*samples[role].statements(list(samples.values())), *omics_statements(source, cohort)]
        if source.features and source.features == both[0].features:
            features["SHARED_FEATURES"] = list(source.features)
            statements.append("omics = omics.loc[:, omics.columns.isin(SHARED_FEATURES)]")
        elif source.features:
            features["MATCHED_FEATURES"] = source.features
            statements.append(
                "omics = omics.loc[:, omics.columns.isin(MATCHED_FEATURES)].rename(columns=MATCHED_FEATURES)"
            )
        statements.append(f"return as_cohort(omics, {cohort.data.scale!r}, covariates, positive, digest)")
        bodies[role] = "".join(f"\n{INDENT}{line}" for line in statements)
    shared = bodies["development"] == bodies["external"]
    functions = {}
    calls = []
    for role, cohort in cohorts.items():
        name = "read_cohort" if shared else f"read_{role}"
        spellings = samples[role].cohort_spellings()
        parameters = "folder, cohort, digest" if spellings else "folder, digest"
        functions[name] = f"def {name}({parameters}):{bodies[role]}"
        arguments = ["folder", repr(spellings)] if spellings else ["folder"]
        arguments.append(f"digest={cohort_digest(cohort.ids, cohort.data, cohort.labels)!r}")
        calls.append(enclosed(f"{name}(", arguments, ")", len(INDENT), len("development = ")))
    return ReadingCode(list(functions.values()), calls[0], calls[1], features)
