"""A support vector machine with a radial basis kernel (Cortes and Vapnik 1995)."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.classifiers.base import Classifier
from cohortlock.model.classifiers.link import LINK, increasing_link


@dataclass(frozen=True)
class Svc(Classifier):
    name = "svc"
    C: float = field(default=1.0, metadata={"gt": 0, "le": 1e4})
    gamma: float = field(default=1.0, metadata={"gt": 0})

    def kernel(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        exponent = 2 * left @ right.mT
        exponent -= np.einsum("fmk,fmk->fm", left, left)[:, :, None]
        exponent -= np.einsum("fmk,fmk->fm", right, right)[:, None]
        return np.exp(self.gamma * exponent)

    def fit(self, design: np.ndarray, labels: np.ndarray, evidence: np.ndarray) -> State:
        sign, share = 2 * labels - 1.0, labels.mean(1, keepdims=True)
        kernel = self.kernel(design, design)
        dual = sign * solve_svm_dual(kernel, sign, self.C / 2 / np.where(labels, share, 1 - share))
        slope, intercept = increasing_link((kernel @ dual[:, :, None])[:, :, 0], labels, evidence)
        return {"support": design, "dual": slope[:, None] * dual, "intercept": intercept}

    def logit(self, state: State, design: np.ndarray) -> np.ndarray:
        scores = self.kernel(design, state["support"]) @ state["dual"][:, :, None]
        return scores[:, :, 0] + state["intercept"][:, None]

    def describe(self) -> str:
        return (
            f"a support vector machine with an RBF kernel (C = {self.C:g}, gamma = {self.gamma:g}, balanced class "
            f"weights), with {LINK}"
        )


def solve_svm_dual(kernel: np.ndarray, sign: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Minimise a'Qa / 2 - sum(a) with sign'a = 0 and 0 <= a <= upper, by primal-dual interior points.

    Each class has the same total `upper`, so the middle of the box is a feasible start.
    """
    fits, m = sign.shape
    system = np.zeros((fits, m + 1, m + 1))
    system[:, :m, :m] = kernel * sign[:, :, None] * sign[:, None]
    system[:, :m, m] = system[:, m, :m] = sign
    slack = np.stack([upper, upper], axis=1) / 2  # the distances to the lower and the upper bounds
    price, bias, active = np.full_like(slack, 0.5), np.zeros((fits, 1)), np.arange(fits)
    shrink, direction = np.full((fits, 1, 1), 0.2), np.array([1.0, -1.0])[:, None]
    for _ in range(100):
        s, z, matrix = slack[active], price[active], system[active]
        target = shrink[active] * (s * z).mean((1, 2), keepdims=True)
        right = -(matrix @ np.hstack([s[:, 0], bias[active]])[:, :, None])
        right[:, :m, 0] += 1 + (direction * target / s).sum(1)
        matrix.reshape(len(active), -1)[:, : -1 : m + 2] += (z / s).sum(1) + 1e-12
        step = np.linalg.solve(matrix, right)[:, :, 0]
        ds = direction * step[:, None, :m]
        dz = (target - z * ds) / s - z
        reach = np.maximum(-ds / s, -dz / z).max((1, 2), keepdims=True)
        length = 1 / np.maximum(reach / 0.995, 1)
        slack[active], price[active] = s + length * ds, z + length * dz
        bias[active] += length[:, 0] * step[:, m:]
        shrink[active] = np.clip((1 - length) ** 2, 0.01, 0.5)
        active = active[(slack[active] * price[active]).mean((1, 2)) > 1e-14]
        if not active.size:
            break
    return slack[:, 0]
