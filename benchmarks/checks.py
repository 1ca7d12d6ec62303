"""What the check finds on ordinary simulated shifts, and on each pair of real cohorts as their files stand."""

import itertools
import sys
from collections import Counter

import pandas as pd
from common import header, row, shared_data

from cohortlock.errors import CohortlockError

from shifted_studies import check_of, ordinary_shift, unlabelled

STUDIES = 200
COVARIATES = {"age", "sex", "er", "grade", "t_stage", "calprotectin", "antibiotic", "baseline_log2_igg_pt"}
COUNTS = ("uganda_hiv", "riaz_counts")


def cohort_of(folder, name):
    table = pd.read_csv(folder / f"{name}_samples.csv", index_col=0)
    return table, pd.read_csv(folder / f"{name}_omics.tsv.gz", sep="\t", index_col=0).T.loc[table.index].rename(
        columns=str
    )


def transfer():
    """The primary recipe on the whole first cohort, with the covariates that both sheets have."""
    header("Study", "Development", "External", "Refused for", "Notes")
    for folder in sorted(path for path in (shared_data() / "transfer").iterdir() if path.is_dir()):
        names = [path.name.removesuffix("_samples.csv") for path in sorted(folder.glob("*_samples.csv"))]
        cohorts = {name: cohort_of(folder, name) for name in names}
        for one, other in itertools.permutations(names, 2):
            if {one, other} == {"riaz", "riaz_counts"}:  # the same patients
                continue
            (table, values), (new_table, new_values) = cohorts[one], cohorts[other]
            shared = sorted(COVARIATES & {*table} & {*new_table})
            scale = "counts" if one in COUNTS else "continuous"
            development = unlabelled(values, table[shared], scale)
            external = unlabelled(
                new_values.add_prefix("new ", axis=0), new_table[shared].add_prefix("new ", axis=0), scale
            )
            try:
                check = check_of(development, table["outcome"].to_numpy(), external)
            except CohortlockError as error:
                row(folder.name, one, other, str(error), "")
                continue
            row(
                folder.name,
                one,
                other,
                ", ".join(check.grave),
                ", ".join(f.name for f in check.findings if not f.grave),
            )
            if "why" in sys.argv:
                print(*(f"    {finding.seen}" for finding in check.findings if finding.grave), sep="\n")


if __name__ == "__main__":
    checks = [ordinary_shift(seed) for seed in range(STUDIES)]
    notes = Counter(finding.name for check in checks for finding in check.findings)
    header("Ordinary shifts", "Refused", "Notes")
    row(
        STUDIES, sum(bool(check.grave) for check in checks), ", ".join(f"{name} {n}" for name, n in notes.most_common())
    )
    transfer()
