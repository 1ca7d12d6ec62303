"""Whether the model's features are present and measured, and how far their values lie from the training data."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortlock.core.data import Floats, Measurements
from cohortlock.core.fitted import Fitted
from cohortlock.core.step import Learned
from cohortlock.errors import listed
from cohortlock.explain.shift import Baseline, model_features, shift_by_chance
from cohortlock.seal.findings import Finding

MOST_LOST = 0.25  # of the model's weight
NOTABLE_READS = 0.01  # the share of development's reads that is in absent genes
MOST_READS = 0.1
NOTABLE_ABSENT = 0.01  # of the features
FAR = 3  # development SDs
MOST_FAR = 1 / 3  # of the subjects
NOTABLE_SHIFT = 0.5  # development SDs


@dataclass(frozen=True, eq=False)
class FeatureProfile(Learned):
    """For each feature that the model uses, a share of the development subjects."""

    unmeasured: Floats
    with_reads: Floats  # zeros unless they are counts


def feature_profile(fitted: Fitted, development: Measurements) -> FeatureProfile:
    used = fitted.feature_weights().index
    with_reads = _share_with_reads(development, used) * (development.scale == "counts")
    return FeatureProfile(model_features(fitted, development).isna().mean().to_numpy(float), with_reads.to_numpy(float))


def feature_findings(
    fitted: Fitted, profile: FeatureProfile, baseline: Baseline, external: Measurements
) -> Iterator[Finding]:
    weights = fitted.feature_weights()
    if weights.empty:
        return
    after = model_features(fitted, external)
    absent = list(weights.index.difference(external.features))
    after[absent] = np.nan
    expressed = weights.index[profile.with_reads >= 0.8]
    silent = _without_reads(external, expressed.difference(absent))
    after[silent] = np.nan
    yield from _presence(weights, float(profile.unmeasured @ weights.to_numpy()), after, absent, silent)
    yield from _library(fitted, external)
    yield from _reference(fitted, external)
    yield from _distance(weights, baseline, after)


def _share_with_reads(data: Measurements, genes: pd.Index) -> pd.Series:
    return pd.DataFrame(data.values[:, pd.Index(data.features).get_indexer(genes)] > 0, columns=genes).mean()


def _without_reads(external: Measurements, expressed: pd.Index) -> list[str]:
    """Of the genes that most development samples express, those that no external one does: a count's blank."""
    return list(expressed[_share_with_reads(external, expressed) == 0]) if len(external.values) >= 5 else []


def _presence(
    weights: pd.Series, lost_before: float, after: pd.DataFrame, absent: list[str], silent: list[str]
) -> Iterator[Finding]:
    lost_after = after.isna().to_numpy() @ weights.to_numpy()
    blank = [feature for feature in after.columns[after.isna().all()] if feature not in {*absent, *silent}]
    kinds = {"are absent and take a training value": absent, "have no reads": silent, "are blank and imputed": blank}
    described = [
        f"{len(features)} {state} ({listed(weights[features].sort_values(ascending=False).index, 3)})"
        for state, features in kinds.items()
        if features
    ]
    mostly_lost = int((lost_after > 0.5).sum())
    extra = lost_after.mean() - lost_before
    if not described and not mostly_lost and extra < 0.05:
        return
    seen = f"Of the model's {len(weights)} features, {'; '.join(described)}. " if described else ""
    seen += (
        f"Unmeasured values carry {lost_before:.0%} of the model's weight in development, and "
        f"{lost_after.mean():.0%} in the external cohort."
    )
    if mostly_lost:
        seen += f" {mostly_lost} of {len(after)} external subjects lack over half of it."
    way_on = "Supply these features under the same names, or develop and lock again on those that both cohorts have."
    yield Finding("features", seen, way_on if extra > MOST_LOST else None)


def _library(fitted: Fitted, external: Measurements) -> Iterator[Finding]:
    reads = pd.Series(fitted.abundance, fitted.features)
    absent = reads[~reads.index.isin(external.features)].sort_values(ascending=False)
    if absent.sum() <= NOTABLE_READS:
        return
    seen = (
        f"The external cohort lacks genes that hold {absent.sum():.0%} of development's reads "
        f"({listed(absent.index, 3)}), so its library sizes are not comparable."
    )
    way_on = "Supply every gene, or develop and lock again on those that both cohorts have."
    yield Finding("library", seen, way_on if absent.sum() > MOST_READS else None)


def _reference(fitted: Fitted, external: Measurements) -> Iterator[Finding]:
    absent = len(set(fitted.features) - set(external.features))
    if fitted.model.normaliser.uses_every_feature and absent > NOTABLE_ABSENT * len(fitted.features):
        yield Finding(
            "library",
            f"Each sample is normalised across its own features, and these lack {absent:,} of development's "
            f"{len(fitted.features):,}. Their scores differ somewhat from what all would give.",
        )


def _distance(weights: pd.Series, baseline: Baseline, after: pd.DataFrame) -> Iterator[Finding]:
    """A subject is far if most of the model's weight, over what was measured, is on values that are far."""
    measured = after.columns[after.notna().any()]
    if measured.empty:
        return
    mean_before = pd.Series(baseline.omics.mean, after.columns)
    z = baseline.omics.standardised(after)[measured]
    weights = weights[measured]
    far_weight = (z.abs() > FAR).to_numpy() @ weights.to_numpy()
    measured_weight = z.notna().to_numpy() @ weights.to_numpy()
    far = far_weight > measured_weight / 2
    shift = z.mean().abs().median()
    by_chance = shift_by_chance(baseline.subjects, len(after))
    leading = weights.idxmax()
    seen = (
        f"Once normalised, the model's features moved by a median of {shift:.2f} development SDs, where sampling "
        f"alone gives about {by_chance:.2f}. {leading!r}, its heaviest, has a mean of "
        f"{mean_before[leading]:.4g} in development and {after[leading].mean():.4g} in the external cohort."
    )
    if far.any():
        seen += f" For {far.sum()} of {len(far)} external subjects, most of the model's inputs lie over {FAR} SDs away."
    way_on = (
        "Process both cohorts' measurements alike. If they are from different platforms, develop and lock again "
        "with normalisation=ranks."
    )
    if far.mean() >= MOST_FAR:
        yield Finding("distance", seen, way_on)
    elif far.any() or shift > max(NOTABLE_SHIFT, 2 * by_chance):
        yield Finding("distance", seen)
