"""Names and labels, without what typing changes."""

import functools
import re
import unicodedata
from collections.abc import Iterable

from cohortlock.errors import CohortlockError, listed


@functools.lru_cache(maxsize=2**16)
def plain(text: str) -> str:
    """Without letter case, spacing, a full stop, or the `.0` of `1.0`."""
    words = " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").split()).casefold()
    return re.sub(r"^(-?\d+)[.,]0+$|(?<=[^\W\d])\.$", r"\1", words)


def squeezed(name: str) -> str:
    """For comparing column names: `Sample ID` is `SampleID`."""
    return plain(name).replace(" ", "")


def find_column(header: Iterable[str], name: str, file: str) -> int:
    """The position of the one column called `name`."""
    names = list(header)
    exact = [position for position, own in enumerate(names) if own == name]
    positions = exact or [position for position, own in enumerate(names) if squeezed(own) == squeezed(name)]
    if len(positions) != 1:
        how_many = "more than one" if positions else "no"
        raise CohortlockError(f"{file} has {how_many} column {name!r}. Its columns: {listed(names, 30)}.")
    return positions[0]
