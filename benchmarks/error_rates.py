"""How often each audit rejects at the 5% level: on simulated null studies, and with a planted signal."""

import numpy as np
from common import header, row
from joblib import Parallel, delayed

from null_studies import rejects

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

if __name__ == "__main__":
    header("Test", "Truth", f"Rejected, of {STUDIES:,} studies")
    for number, (test, truth, settings) in enumerate(CASES):
        found = Parallel(-1)(delayed(rejects)(number * STUDIES + seed, **settings) for seed in range(STUDIES))
        row(test, truth, f"{np.mean(found):.1%}")
