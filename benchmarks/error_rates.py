"""On simulated studies: how often the audits reject, the bias of internal AUROCs, and the verdict's error rates.

python benchmarks/error_rates.py [audits] [stopping] [sites] [internal] [external] [plans]
"""

import sys

import numpy as np
from common import header, row
from joblib import Parallel, delayed

from honest_numbers import external_intervals, internal_estimates
from null_studies import both_ways, rejects
from planned_studies import PLANS, planned

STUDIES = 1000
ADDED = {"added_value": True, "informative": True}
CASES = [
    ("permutation", "nothing predicts", {}),
    ("permutation", "nothing predicts; three candidates", {"choice": True}),
    ("added value", "nothing predicts", {"added_value": True}),
    ("added value", "two binary covariates predict", ADDED),
    ("added value", "two binary covariates predict; omics echoes them", ADDED | {"echo": True}),
    ("added value", "the same; three candidates", ADDED | {"echo": True, "choice": True}),
    ("added value", "six continuous covariates predict", ADDED | {"continuous": 6}),
    (
        "added value",
        "six continuous covariates predict; omics echoes them",
        ADDED | {"continuous": 6, "echo": True},
    ),
    (
        "added value",
        "fifteen of them; omics echoes them",
        ADDED | {"continuous": 15, "echo": True},
    ),
    ("permutation", "power: 10 features shifted by 1", {"signal": 1.0}),
    ("added value", "power: the same, beside two binary covariates", ADDED | {"signal": 1.0}),
    ("added value", "power: the same, beside six continuous ones", ADDED | {"signal": 1.0, "continuous": 6}),
    ("added value", "power: the same, beside fifteen", ADDED | {"signal": 1.0, "continuous": 15}),
]


def audits():
    header("Test", "Truth", f"Rejected, of {STUDIES:,} studies")
    for number, (test, truth, settings) in enumerate(CASES):
        found = Parallel(-1)(delayed(rejects)(number * STUDIES + seed, **settings) for seed in range(STUDIES))
        row(test, truth, f"{np.mean(found):.1%}")


def stopping():
    header("Truth", "Every fit: rejected", "Stopping early: rejected", "Decisions that differ", "Share of the fits")
    for truth, settings in {"nothing predicts": {}, "10 features shifted by 0.7": {"signal": 0.7}}.items():
        found = np.array(Parallel(-1)(delayed(both_ways)(seed, **settings) for seed in range(STUDIES // 10)))
        full, early, share = found.T
        row(truth, f"{full.mean():.0%}", f"{early.mean():.0%}", int((full != early).sum()), f"{share.mean():.0%}")


def sites():
    header("Two sites, at 80% and 20%", "Permutation test rejects", "Added-value test rejects")
    cases = {
        "no biology; sites ignored": {"sites": "ignored"},
        "no biology; `samples.site`": {"sites": "declared"},
        "10 features shifted by 1; `samples.site`": {"sites": "declared", "signal": 1.0},
    }
    for truth, settings in cases.items():
        found = [
            Parallel(-1)(delayed(rejects)(seed, added_value, stop_early=False, **settings) for seed in range(STUDIES))
            for added_value in (False, True)
        ]
        row(truth, *(f"{share:.1%}" for share in np.mean(found, axis=1)))


def plans():
    header("A", "C", "Prevalence", "Planned power", "Subjects", "Power reached")
    for plan in PLANS:
        subjects, reached = planned(*plan, studies=4 * STUDIES)
        row(*map(str, plan[:3]), f"{plan[-1]:.0%}", subjects, f"{reached:.1%}")


def internal():
    header("Covariates", "Omics", "View", "True AUROC", "Headline", "Submitted rows", "Headline's interval covers")
    for covariates, omics in [("useless", "useless"), ("weak", "useless"), ("weak", "weak")]:
        effects = (0.25 * (covariates == "weak"), 0.6 * (omics == "weak"))
        found = Parallel(-1)(delayed(internal_estimates)(seed, *effects) for seed in range(2 * STUDIES))
        for view, (*areas, covered) in zip("ABC", np.mean(found, axis=0).T, strict=True):
            row(covariates, omics, view, *areas, f"{covered:.1%}")


def external():
    header("True A", "True C", "Correlation", 'Says "improves"', "C's interval covers", "C minus A's covers")
    equal = [
        (0.5, 0.5, 0),
        (0.7, 0.7, 0.5),
        (0.7, 0.7, 0.9),
        (0.95, 0.95, 0.5),
        (0.7, 0.7, 0.5, True),
        (0.95, 0.95, 0.5, True),
    ]
    for number, case in enumerate([*equal, (0.6, 0.8, 0.5), (0.6, 0.95, 0.3)]):
        seeds = range(2 * STUDIES * number, 2 * STUDIES * (number + 1))
        found = Parallel(-1)(delayed(external_intervals)(seed, *case) for seed in seeds)
        row(
            f"{case[0]}{', binary' * (len(case) > 3)}",
            *map(str, case[1:3]),
            *(f"{x:.1%}" for x in np.mean(found, axis=0)),
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (audits, stopping, sites, internal, external, plans)}
    for name in sys.argv[1:] or parts:
        parts[name]()
