"""`inspect`: the development cohort as it will be read."""

from pathlib import Path

import numpy as np

from cohortlock.commands.project import locate, read_development
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command, print_caveats, titled
from cohortlock.core.data import Covariates, Measurements, is_missing
from cohortlock.core.screen import Filter
from cohortlock.errors import CohortlockError, listed
from cohortlock.publish.as_read import as_read
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.study import Outcome
from cohortlock.readers.validity import require_declared_scale
from cohortlock.tracking.launcher import user_path
from cohortlock.tracking.workspace import Workspace


def main(request: Request) -> None:
    development = read_development(request, locate(request, Workspace.find(request.options.workdir)))
    inputs = development.inputs
    data = development.cohort.data
    print(titled(inputs.study.name, inputs))
    _print_flow(development.cohort, inputs.study.outcome)
    _print_covariates(data.covariates)
    _print_omics(data, request.recipes(data.scale)[0].filter)
    sizes = [f"{len(cohort.ids())} samples in {name}" for name, cohort in inputs.externals.items()]
    print(f"\nExternal cohort: {'; '.join(sizes) or 'none'}\n")
    print_caveats(development.caveats)
    if request.options.out:
        folder = user_path(request.options.out)
        _write_new(folder, as_read(development.cohort, inputs.study))
        print(f"Wrote samples.csv and omics.csv to {folder}")
    require_declared_scale(development.cohort.omics, inputs.study.omics)
    print(f"Next: {next_command(request, 'run')}")


def _write_new(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            raise CohortlockError(f"{folder / name} exists, with other content. Name a new folder with out=.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _print_flow(cohort: Cohort, outcome: Outcome) -> None:
    print("\nDevelopment cohort")
    before = cohort.flow[0].left
    for step, left in cohort.flow:
        print(f"  {left:>6}  {step}" + (f" ({before - left} left out)" if left < before else ""))
        before = left
    print(f"  {cohort.labels.sum():>6}  {outcome.positive} (positive)")
    print(f"  {(1 - cohort.labels).sum():>6}  {outcome.negative} (negative)")


def _print_covariates(covariates: Covariates) -> None:
    print("\nCovariates" if covariates else "\nCovariates: none")
    for name, column in covariates.items():
        recorded = column[~is_missing(column)]
        if column.dtype == object:
            kind = "category, " + ", ".join(f"{level} ({(column == level).sum()})" for level in sorted(set(recorded)))
        else:
            kind = f"number, {recorded.min():g} to {recorded.max():g}"
        print(f"  {name}: {kind}; {len(column) - len(recorded)} missing")


def _print_omics(data: Measurements, rule: Filter) -> None:
    passing = (rule.detected(data).sum(axis=0) >= rule.least(data.scale, len(data.values))).sum()
    print(f"\nOmics ({data.scale})\n  {len(data.features):,} features, such as {listed(data.features[:3])}")
    shares = {"are missing": np.isnan(data.values).mean(), "are 0": (data.values == 0).mean()}
    found = [f"{share:.2%} of the values {state}" for state, share in shares.items() if share]
    print(f"  {passing:,} pass the filter; {', and '.join(found) or 'no value is missing'}")
    if not passing:
        print("  warning: No feature passes the filter, so B would be a constant. See `filter` in the configuration.")
    if data.scale == "counts":
        least, median, most = np.quantile(data.values.sum(axis=1), [0, 0.5, 1])
        print(f"  Library sizes: least {least:,.0f}, median {median:,.0f}, most {most:,.0f}")
