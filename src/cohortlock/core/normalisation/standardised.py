"""Each sample standardised across its own features, which removes a laboratory's offset and gain."""

from dataclasses import dataclass, field, replace

import numpy as np

from cohortlock.core.data import Bools, Floats, Ints, Measurements
from cohortlock.core.normalisation.base import Grouping, Normalisation, Normaliser, OneMatrix


@dataclass(frozen=True, eq=False)
class FeatureMoments(Normaliser):
    """Of the standardised training values. Only samples that lack some features altogether need them."""

    uses_every_feature = True
    mean: Floats
    mean_square: Floats

    def apply(self, values: Floats) -> Floats:
        return standardised_rows(values)

    def apply_without(self, values: Floats, absent: Bools) -> Floats:
        """The features that are there get the mean and SD that they had together in training."""
        if not absent.any():
            return self.apply(values)
        mean = np.nanmean(self.mean[~absent])
        sd = np.sqrt(np.nanmean(self.mean_square[~absent]) - mean**2)
        return np.asarray(mean + sd * self.apply(values))


class Unchanged(Normaliser):
    def apply(self, values: Floats) -> Floats:
        return values

    def stored(self) -> dict[str, object]:
        return {}


@dataclass(frozen=True)
class Standardised(Normalisation):
    name = "standardised"
    scales = ("continuous",)
    min_features: int = field(default=500, metadata={"ge": 2})  # a smaller panel's own mean is biology

    def fit(self, training: Measurements) -> Normaliser:
        if len(training.features) < self.min_features:
            return Unchanged()
        z = standardised_rows(training.values)
        return FeatureMoments(observed_mean(z, axis=0)[0], observed_mean(z**2, axis=0)[0])

    def grouping(self, data: Measurements, pool: Ints) -> Grouping:
        wide = len(data.features) >= self.min_features
        return OneMatrix(
            replace(data, values=standardised_rows(data.values) if wide else data.values).with_features(pool)
        )

    def describe(self) -> str:
        return (
            f"with {self.min_features} features or more, each value less its own sample's mean, over that sample's SD; "
            "with fewer, none"
        )


def standardised_rows(values: Floats) -> Floats:
    deviation = values - observed_mean(values, axis=1)
    sd = np.sqrt(observed_mean(deviation**2, axis=1))
    deviation /= np.where(sd > 0, sd, 1)
    return deviation


def observed_mean(values: Floats, axis: int) -> Floats:
    """NaN where nothing was observed."""
    observed = ~np.isnan(values)
    count = observed.sum(axis=axis, keepdims=True)
    return np.asarray(values.sum(axis=axis, keepdims=True, where=observed) / np.where(count > 0, count, np.nan))
