"""Finding the sample table's ids among an omics file's names."""

import re
from collections import defaultdict
from collections.abc import Sequence


def _letters(name: str) -> str:
    """What survives R's `make.names` and a change of letter case."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]+", ".", name).strip(".").casefold())


def _file_stem(name: str) -> str:
    """The sample behind one of featureCounts' BAM paths."""
    file = re.split(r"[/\\]", name)[-1]
    return re.sub(r"(?i)([._]?(aligned|sortedbycoord|sorted|markdup|dedup|out))*\.(bam|sam|cram)$", "", file)


def match_ids(names: Sequence[str], ids: Sequence[str], others: Sequence[str] = ()) -> dict[str, str]:
    """Map names to `ids`: as written, or else one-to-one. A name that is one of `others` is never taken."""
    exact, taken = set(ids) & set(names), set(ids) | set(others)
    alike: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for sample in taken - set(names) if len(exact) < len(ids) else ():
        alike[_letters(sample)][0].append(sample)
    for name in set(names) - taken if alike else ():
        alike[_letters(_file_stem(name))][1].append(name)
    pairs = ((found[0], wanted[0]) for wanted, found in alike.values() if len(wanted) == len(found) == 1)
    return {name: name for name in exact} | {name: sample for name, sample in pairs if sample in ids}
