"""Whether the ledger knows samples again after each accident, and whether it ever mistakes independent ones."""

import itertools

import numpy as np
from checks import cohort_of
from common import header, row, shared_data, source_of

from cohortlock.core.data import Measurements
from cohortlock.seal.known_samples import Search, known_samples

from accidents import ACCIDENTS, COARSE, coarse_cohort, recognised

SAME_PATIENTS = {"melanoma_anti_pd1/riaz", "melanoma_anti_pd1/riaz_counts"}


def real_cohorts():
    for name, role in [("tb", "development"), ("tb", "external")] + [
        (n, "development") for n in ("atrpred", "gisby", "nafld")
    ]:
        cohort = source_of(name).cohort(role)
        yield f"{name}/{role}", (cohort.ids, cohort.data)
    for sheet in sorted((shared_data() / "transfer").glob("*/*_samples.csv")):
        name = sheet.name.removesuffix("_samples.csv")
        _, values = cohort_of(sheet.parent, name)
        data = Measurements(values.to_numpy(float), list(values), "continuous", {})
        yield f"{sheet.parent.name}/{name}", (list(map(str, values.index)), data)


def measure(title, cohorts):
    known = {name: known_samples(*cohort, None) for name, cohort in cohorts.items()}
    shares = np.array([[recognised(known[name], *each(*cohorts[name])) for each in ACCIDENTS] for name in cohorts])
    searches = {name: Search(*cohort) for name, cohort in cohorts.items()}
    pairs = [pair for pair in itertools.permutations(cohorts, 2) if set(pair) != SAME_PATIENTS]
    mistaken = [(one, other) for one, other in pairs if searches[one].among(known[other], same_study=False)]
    cells = [f"{(column > 0).sum()} ({column.mean():.0%})" for column in shares.T]
    row(title, len(cohorts), *cells, f"{len(mistaken)} of {len(pairs)}")
    return mistaken


if __name__ == "__main__":
    header("Data", "Cohorts", *(each.__name__.replace("_", " ") for each in ACCIDENTS), "Pairs mistaken")
    wrong = measure("real", dict(real_cohorts()))
    for kind in COARSE:
        wrong += measure(kind, {f"{kind} {seed}": coarse_cohort(kind, seed) for seed in range(20)})
    print(*wrong, sep="\n")
