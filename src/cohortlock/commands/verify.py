"""`verify`: check anyone's submission against the contract."""

from cohortlock.commands.project import inputs_of, locate, study_path
from cohortlock.commands.request import Request
from cohortlock.errors import CohortlockError
from cohortlock.publish.predictions import spreadsheet_text
from cohortlock.publish.verify.files import check_code, execute, read_files
from cohortlock.publish.verify.result import check_sections, check_table
from cohortlock.publish.verify.rows import Contract, ExpectedSplit, check_rows, contract_of, read_rows
from cohortlock.readers.inputs import Inputs
from cohortlock.readers.samples import baseline_of, labels_of, visits_of
from cohortlock.readers.source import Source
from cohortlock.readers.study import Role
from cohortlock.readers.study_file import build_study, read_study_file
from cohortlock.tracking.launcher import user_path
from cohortlock.tracking.workspace import Workspace


def main(request: Request) -> None:
    options = request.options
    if not options.folder or not user_path(options.folder).is_dir():
        raise CohortlockError("Name the folder that holds the four files: cohortlock verify FOLDER")
    folder = user_path(options.folder)
    inputs = None
    if request.names_study or request.study_overrides:
        inputs = inputs_of(request, locate(request, Workspace.find(options.workdir)))
    benchmark = build_study(read_study_file(study_path("gse129705"), {}), "gse129705")
    texts, violations = read_files(folder)
    rows, bad_rows = read_rows(texts["predictions.csv"]) if "predictions.csv" in texts else ([], [])
    contract = _contract_of_study(inputs, options.cohort) if inputs else contract_of(rows, benchmark)
    if "predictions.csv" in texts:
        violations += [*bad_rows, *check_rows(rows, contract)]
    if "result.md" in texts:
        violations += check_table(texts["result.md"], rows, contract)
        is_benchmark = (contract.internal.name, contract.external.name) == benchmark.splits
        violations += check_sections(texts["result.md"], benchmark=is_benchmark)
    violations += check_code(texts)
    if options.execute and "analysis.py" in texts:
        named = user_path(options.data_dir) if options.data_dir else None
        violations += execute(folder, inputs.location.folder if inputs else named)
    if violations:
        raise CohortlockError("\n  - ".join([f"{folder} has {len(violations)} violations:", *violations]))
    labels = "" if inputs else " Labels were not checked against a study; add study= for that."
    print(f"{folder} is valid: {len(rows)} rows, and the results table matches them.{labels}")


def _contract_of_study(inputs: Inputs, cohort: str | None) -> Contract:
    def expected(name: str, source: Source, role: Role) -> ExpectedSplit:
        visits, _ = visits_of(source.table, source.study, role)
        rows, _ = baseline_of(visits, source.study)
        rows = rows.loc[source.measurements(rows.index, source.table.index).samples]
        ids = [str(spreadsheet_text(sample)) for sample in rows.index]
        return ExpectedSplit(name, dict(zip(ids, labels_of(rows, source.study).tolist(), strict=True)))

    internal, external = inputs.study.splits
    return Contract(
        inputs.study.views,
        expected(internal, inputs.source, "development"),
        expected(external, inputs.external(cohort).source, "external"),
    )
