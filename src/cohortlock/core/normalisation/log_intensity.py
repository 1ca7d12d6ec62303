"""Logged intensities, less each sample's own median: the usual correction for how much was loaded."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cohortlock.core.data import Bools, Floats, Ints, Measurements
from cohortlock.core.normalisation.base import Grouping, Normalisation, Normaliser, OneMatrix


@dataclass(frozen=True, eq=False)
class MedianCentred(Normaliser):
    uses_every_feature = True
    typical: Floats  # each feature's mean in training, for samples that lack some features altogether

    def apply(self, values: Floats) -> Floats:
        return centred_logs(values)

    def apply_without(self, values: Floats, absent: Bools) -> Floats:
        """The features that are there get the median that they had together in training."""
        return self.apply(values) + np.nanmedian(self.typical[~absent]) - np.nanmedian(self.typical)


class OnlyLogs(Normaliser):
    def apply(self, values: Floats) -> Floats:
        return np.log2(values)

    def stored(self) -> dict[str, object]:
        return {}


@dataclass(frozen=True)
class LogIntensity(Normalisation):
    name = "log_intensity"
    scales = ("intensity",)
    min_features: int = field(default=10, metadata={"ge": 2})  # a smaller panel's own median is biology

    def fit(self, training: Measurements) -> Normaliser:
        if len(training.features) < self.min_features:
            return OnlyLogs()
        return MedianCentred(pd.DataFrame(centred_logs(training.values)).mean().to_numpy())

    def grouping(self, data: Measurements, pool: Ints) -> Grouping:
        logs = np.log2 if len(data.features) < self.min_features else centred_logs
        return OneMatrix(replace(data, values=logs(data.values)).with_features(pool))

    def describe(self) -> str:
        return f"log2 of each intensity, less its own sample's median if there are {self.min_features} features or more"


def centred_logs(intensities: Floats) -> Floats:
    logs = np.log2(intensities)
    return np.asarray(logs - np.nanmedian(logs, axis=1, keepdims=True))
