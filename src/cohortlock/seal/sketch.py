"""One bit for each sample and feature, by which a sample is known again whatever has been done to its scale.

Features of about the same level form a block, and a bit says whether the sample's value is above its own median in
that block. So wherever two features of a block have different bits, that sample's values are in that order: after any
increasing transformation, among any other samples, and with any other features dropped. Another person's values are in
that order only about half of the time.
"""

import hashlib
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortlock.core.data import Bools, Floats, Ints, Measurements, parts

MOST_FEATURES = 4096
NEIGHBOURS = 4  # each feature is compared with this many after it in its block
MOST_REVERSED = 0.05  # of the pairs; rounding makes a few ties
TELLING = 30  # the pairs that must set a sample apart from its nearest neighbours
AT_ONCE = 1024  # features or pairs, to bound the memory
SAFETY = 4  # how many times nearer than those a match must be


@dataclass(frozen=True, eq=False)
class Sketch:
    features: Ints  # a hash of each name, in order of level
    above: Bools  # samples x features


@dataclass(frozen=True, eq=False)
class Likeness:
    """New samples x sketched samples."""

    same: Bools  # the values alone show it
    possible: Bools  # they are too few or too coarse to rule it out
    related: bool  # whether they have features in common, more than by accident


def sketch_of(data: Measurements) -> Sketch:
    hashes = _name_hashes(data.features)
    values = _lowest_if_missing(data.values)
    seldom_varies = np.zeros(len(hashes), bool)
    for some in parts(len(hashes), AT_ONCE):
        seldom_varies[some] = (values[:, some] != np.sort(values[:, some], axis=0)[len(values) // 2]).mean(
            axis=0
        ) < 0.25
    chosen = np.lexsort((hashes, seldom_varies))[:MOST_FEATURES]
    level = pd.DataFrame(values[:, chosen]).rank(axis=1).mean().to_numpy()
    chosen = chosen[np.argsort(level, kind="stable")]
    block = _blocks(len(chosen))
    above = np.zeros((len(values), len(chosen)), bool)
    for own in (block == number for number in np.unique(block)):
        cells = values[:, chosen[own]]
        median = np.sort(cells, axis=1)[:, [(own.sum() - 1) // 2]]
        capped = median == cells.max(axis=1, keepdims=True)  # then nothing is above it
        above[:, own] = np.where(capped, cells >= median, cells > median)
    return Sketch(hashes[chosen], above)


def likeness(sketch: Sketch, data: Measurements) -> Likeness:
    column_of = {name: column for column, name in enumerate(_name_hashes(data.features).tolist())}
    columns = np.array([column_of.get(name, -1) for name in sketch.features.tolist()], int)
    first, second = _pairs(np.flatnonzero(columns >= 0), _blocks(len(columns)))
    values = _lowest_if_missing(data.values)
    some_pairs = [(first[some], second[some]) for some in parts(len(first), AT_ONCE)]
    pairs = np.zeros(len(sketch.above), np.float32)
    kept_pairs = np.zeros((len(values), len(pairs)), np.float32)
    for one, other in some_pairs:
        higher = (values[:, columns[one]] > values[:, columns[other]]).astype(np.float32)
        was_higher = (sketch.above[:, one] & ~sketch.above[:, other]).astype(np.float32)
        pairs += was_higher.sum(axis=1)
        kept_pairs += higher @ was_higher.T
    reversed_pairs = pairs - kept_pairs
    possible = reversed_pairs <= MOST_REVERSED * pairs

    # What each other sketched sample would score against those that may match. Equal bits count half.
    asked = possible.any(axis=0)
    between = np.tile(pairs[asked] / 2, (len(pairs), 1))
    for one, other in some_pairs if asked.any() else ():
        order = sketch.above[:, one].astype(np.float32) - sketch.above[:, other]
        between -= order @ order[asked].clip(min=0).T / 2
    nearest = pairs / 4
    if len(pairs) > 2:  # the first is itself, and the second may be a replicate
        nearest[asked] = np.sort(between, axis=0)[2]
    same = possible & (nearest >= TELLING) & (reversed_pairs <= nearest / SAFETY)
    return Likeness(same, possible, related=len(first) > 0 or 2 * int((columns >= 0).sum()) >= len(data.features))


def _blocks(features: int) -> Ints:
    return np.arange(features) // int(np.clip(features // 16, 8, 64))


def _pairs(present: Ints, block: Ints) -> tuple[Ints, Ints]:
    """Neighbours within a block, both ways round."""
    earlier = np.concatenate([present[:-step] for step in range(1, NEIGHBOURS + 1)])
    later = np.concatenate([present[step:] for step in range(1, NEIGHBOURS + 1)])
    together = block[earlier] == block[later]
    return np.r_[earlier[together], later[together]], np.r_[later[together], earlier[together]]


def _lowest_if_missing(values: Floats) -> Floats:
    missing = np.isnan(values)
    return np.where(missing, -np.inf, values) if missing.any() else values


def _name_hashes(features: list[str]) -> Ints:
    """Whatever the letter case, the punctuation and an Ensembl id's version."""
    names = (re.sub(r"^(ens[a-z]*\d+)\.\d+|\W", r"\1", name.casefold()) for name in features)
    hashes = b"".join(hashlib.sha256(name.encode()).digest()[:4] for name in names)
    return np.frombuffer(hashes, ">u4").astype(np.int64)
