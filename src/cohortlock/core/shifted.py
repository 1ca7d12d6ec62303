"""One normalised matrix for fits that differ only in each sample's size factor."""

from dataclasses import dataclass, replace

from cohortlock.core.data import Floats, Measurements


@dataclass(frozen=True, eq=False)
class Shifted(Measurements):
    """Fit f's values are `values - shifts[f][:, None]`. Read them through `screen.values_of`, or take `of_one_fit`."""

    shifts: Floats  # F x n


def shifted(data: Measurements, shifts: Floats) -> Shifted:
    return Shifted(data.values, data.features, data.scale, data.covariates, shifts)


def of_some_fits(data: Measurements, fits: slice) -> Measurements:
    return replace(data, shifts=data.shifts[fits]) if isinstance(data, Shifted) else data


def of_one_fit(data: Measurements, fit: int) -> Measurements:
    if not isinstance(data, Shifted):
        return data
    return Measurements(data.values - data.shifts[fit][:, None], data.features, data.scale, data.covariates)
