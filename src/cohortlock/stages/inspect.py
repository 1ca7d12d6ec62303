"""`inspect`: the development cohort as it will be read."""

import numpy as np

from cohortlock.config import Config
from cohortlock.errors import listed
from cohortlock.stages.session import Session
from cohortlock.stages.terminal import next_command, print_caveats


def main(config: Config) -> None:
    session = Session.open(config)
    study, cohort, values = session.study, session.cohort, session.cohort.omics.values
    print(f"{study.name}{session.marks}\n\nDevelopment cohort")
    for (step, count), (_, before) in zip(cohort.flow, cohort.flow[:1] + cohort.flow, strict=False):
        print(f"  {count:>6}  {step}" + f" ({before - count} left out)" * (count < before))
    print(f"  {cohort.labels.sum():>6}  {study.outcome.positive} (positive)")
    print(f"  {(1 - cohort.labels).sum():>6}  {study.outcome.negative} (negative)")
    print("\nCovariates" + ": none" * (not cohort.clinical))
    for name, column in cohort.clinical.items():
        if column.dtype == object:
            levels = [f"{level} ({(column == level).sum()})" for level in sorted(set(column) - {""})]
            print(f"  {name}: category, {', '.join(levels)}; {(column == '').sum()} missing")
        else:
            print(f"  {name}: number, {np.nanmin(column):g} to {np.nanmax(column):g}; {np.isnan(column).sum()} missing")
    rule, scale = config.recipes(study.omics.scale)[0].filter, study.omics.scale
    passing = (rule.detected(session.data).sum(0) >= rule.least(scale, len(values))).sum()
    print(f"\nOmics ({scale})\n  {values.shape[1]:,} features, such as {listed(cohort.omics.features[:3])}")
    print(f"  {passing:,} pass the filter; {np.isnan(values).mean():.2%} of the values are missing")
    if scale == "counts":
        print(
            "  Library sizes: least {:,.0f}, median {:,.0f}, most {:,.0f}".format(
                *np.quantile(values.sum(1), [0, 0.5, 1])
            )
        )
    print(f"\nExternal cohort: {f'{len(session.external_ids)} samples' if study.cohorts else 'none'}\n")
    print_caveats(session.caveats)
    if not passing:
        print("warning: No feature passes the filter, so B would be a constant. See `filter` in the configuration.")
    print(f"Next: {next_command(session, 'run')}")
