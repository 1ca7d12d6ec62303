"""What the ledger keeps of some samples, which is no id and no measurement, and finding them among others."""

import base64
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohortlock.core.data import Bools, Ints, Measurements
from cohortlock.schema import digest
from cohortlock.seal.fingerprints import fingerprints, named_fingerprints
from cohortlock.seal.sketch import Likeness, Sketch, likeness, sketch_of


@dataclass(frozen=True, order=True)
class KnownSample:
    id: str = ""  # a hash
    label: int | None = None
    marks: tuple[str, ...] = ()  # see `fingerprints`
    bits: str = ""  # its row of the sketch, in base64


@dataclass(frozen=True)
class KnownSamples:
    samples: tuple[KnownSample, ...] = ()  # in an order that says nothing of their ids
    features: str = ""  # those of the sketch, in base64


class Search:
    """Samples that are to be looked for."""

    def __init__(self, ids: Sequence[str], data: Measurements) -> None:
        self.data = data
        self.ids = np.array([_id_hash(sample) for sample in ids])
        self.marks = fingerprints(data, searching=True)

    def among(self, known: KnownSamples, *, same_study: bool) -> dict[int, KnownSample]:
        """By row. Where the values are too coarse to tell, ids decide; for unrelated data, only in one study."""
        if not known.samples:
            return {}
        alike = self._likeness(known)
        same_id = self.ids[:, None] == np.array([sample.id for sample in known.samples])
        same = alike.same | self._same_marks(known)
        if alike.related or same_study:
            same |= same_id & alike.possible
        return {int(row): known.samples[column] for row, column in np.argwhere(same)}

    def _likeness(self, known: KnownSamples) -> Likeness:
        if not known.features:
            never = np.zeros((len(self.ids), len(known.samples)), bool)
            return Likeness(never, ~never, related=False)
        features = np.frombuffer(base64.b64decode(known.features), ">u4").astype(np.int64)
        packed = np.array([np.frombuffer(base64.b64decode(sample.bits), np.uint8) for sample in known.samples])
        return likeness(Sketch(features, np.unpackbits(packed, axis=1, count=len(features)) == 1), self.data)

    def _same_marks(self, known: KnownSamples) -> Bools:
        """A mark that over two of the known samples have is one of coarse values, and identifies nobody."""
        uses = Counter(mark for sample in known.samples for mark in sample.marks)
        owner = {mark: i for i, sample in enumerate(known.samples) for mark in sample.marks if uses[mark] <= 2}
        marks = self.marks
        if owner and not known.features:  # an entry of format 1
            marks = [own | named for own, named in zip(marks, named_fingerprints(self.data), strict=True)]
        same = np.zeros((len(self.ids), len(known.samples)), bool)
        for row, own in enumerate(marks):
            same[row, [owner[mark] for mark in own & owner.keys()]] = True
        return same


def known_samples(ids: Sequence[str], data: Measurements, labels: Ints | None) -> KnownSamples:
    sketch = sketch_of(data)
    samples = []
    for row, marks in enumerate(fingerprints(data)):
        label = None if labels is None else int(labels[row])
        bits = _base64(np.packbits(sketch.above[row]).tobytes())
        samples.append(KnownSample(_id_hash(ids[row]), label, tuple(sorted(marks)), bits))
    return KnownSamples(tuple(sorted(samples)), _base64(sketch.features.astype(">u4").tobytes()))


def known_by_id(ids: Sequence[str], labels: Sequence[int]) -> KnownSamples:
    return KnownSamples(tuple(KnownSample(_id_hash(sample), label) for sample, label in zip(ids, labels, strict=True)))


def _id_hash(sample: str) -> str:
    return digest(sample.casefold())[:12]


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
