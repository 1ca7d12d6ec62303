"""Finding the sample table's ids among an omics file's names."""

import re
from collections import defaultdict
from collections.abc import Sequence


def match_ids(names: Sequence[str], ids: Sequence[str], others: Sequence[str] = ()) -> dict[str, str]:
    """Map names to `ids`: as written, or else one-to-one. A name that is one of `others` is never taken."""
    wanted = set(ids)
    matched = {name: name for name in wanted & set(names)}
    if len(matched) == len(wanted):
        return matched
    known = wanted | set(others)
    samples_by_letters = defaultdict(list)
    for sample in known - set(names):
        samples_by_letters[_letters(sample)].append(sample)
    names_by_letters = defaultdict(list)
    for name in set(names) - known:
        names_by_letters[_letters(_file_stem(name))].append(name)
    for letters, samples in samples_by_letters.items():
        alike = names_by_letters[letters]
        if len(samples) == len(alike) == 1 and samples[0] in wanted:
            matched[alike[0]] = samples[0]
    return matched


def _letters(name: str) -> str:
    """What survives R's `make.names` and a change of letter case."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]+", ".", name).strip(".").casefold())


def _file_stem(name: str) -> str:
    """The sample behind one of featureCounts' BAM paths."""
    file = re.split(r"[/\\]", name)[-1]
    return re.sub(r"(?i)([._]?(aligned|sortedbycoord|sorted|markdup|dedup|out))*\.(bam|sam|cram)$", "", file)
