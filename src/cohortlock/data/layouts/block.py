"""What every omics reader is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

Matcher = Callable[[Sequence[str]], dict[str, str]]  # a file's sample names -> the ids wanted among them


@dataclass(frozen=True)
class Block:
    """One file's measurements. A sample or a feature may occur more than once."""

    samples: list[str]  # as the file names them
    features: list[str]
    values: np.ndarray  # samples x features
    listed: np.ndarray | None = None  # rows behind each cell, where that is not always one
    batches: np.ndarray | None = None  # samples x features
    panels: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
