"""Splitting one fit's log odds among its inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cohortlock.core.data import Floats
from cohortlock.progress import progress

BACKGROUND = 10
KERNEL_SAMPLES = 200


@dataclass(frozen=True, eq=False)
class Attribution:
    method: str
    values: Floats  # n x k; with `base`, each row sums to its subject's log odds
    base: float


def kernel_shap(logit: Callable[[Floats], Floats], design: Floats, seed: int) -> Attribution:
    """Lundberg and Lee (2017), for a learner with no exact method."""
    values = np.zeros_like(design)
    varies = np.ptp(design, axis=0) > 0
    if not varies.any():
        return Attribution("constant", values, float(logit(design)[0]))
    import shap

    def logit_of_varying(rows: Floats) -> Floats:
        whole = np.tile(design[0], (len(rows), 1))
        whole[:, varies] = rows
        return logit(whole)

    inputs = design[:, varies]
    callers_state = np.random.get_state()
    background = shap.kmeans(inputs, min(BACKGROUND, len(np.unique(inputs, axis=0))))
    explainer = shap.KernelExplainer(logit_of_varying, background)
    np.random.seed(seed % 2**32)  # shap draws from the global generator
    sparse = "num_features(30)" if inputs.shape[1] > KERNEL_SAMPLES / 3 else 0  # too few samples to solve for all
    with progress("KernelSHAP", len(inputs)) as advance:
        for row, own in enumerate(inputs):
            values[row, varies] = explainer.shap_values(own, nsamples=KERNEL_SAMPLES, l1_reg=sparse, silent=True)
            advance(1)
    np.random.set_state(callers_state)
    return Attribution("KernelSHAP", values, float(explainer.expected_value))
