"""Finding the sample table's ids among an omics file's names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.names import squeezed

MOST_WORDS = 12  # in an id
RAW_FILE = re.compile(r"(?i)\.(raw|mzml|mzxml|d|wiff2?|dia|htrms)\b")


class SeveralNamesError(CohortlockError):
    """A sample has more than one decorated name."""

    def __init__(self, message: str, samples: int) -> None:
        super().__init__(message)
        self.samples = samples  # that have any


class Decoration(NamedTuple):
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.before} {self.after}".strip(" ._-")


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


def match_decorated(
    names: Sequence[str], ids: Sequence[str], others: Sequence[str], preferred: Sequence[str]
) -> dict[str, str]:
    """Map names such as `LFQ intensity S1` or `D:\\run7_S1.raw` to `ids`, if one decoration fits them one-to-one.

    Where several do, the `preferred` words decide. The decoration is chosen on `others` too.
    """
    known = defaultdict(list)
    for sample in {*ids, *others} - {""}:
        known[_letters(sample)].append(sample)
    fitting: dict[Decoration, dict[str, str]] = defaultdict(dict)
    for name in set(names):
        for decoration, letters in _ways_to_split(name):
            if len(known.get(letters, ())) == 1:
                fitting[decoration][name] = known[letters][0]
    found = {decoration: len(set(matched.values())) for decoration, matched in fitting.items()}
    most = max(found.values(), default=0)
    if most < min(2, len(known)) or not most:
        return {}
    rivals = sorted((each for each in fitting if 2 * found[each] >= most), key=lambda each: (len(str(each)), each))
    named = [each for words in preferred for each in rivals if squeezed(words) in squeezed(str(each))]
    if named:
        rivals = [each for each in named if len(str(each)) == len(str(named[0]))]
    chosen = max(rivals, key=found.__getitem__)
    matched = fitting[chosen]
    if any(fitting[each].items() - matched.items() for each in rivals if _compete(fitting[each], matched)):
        choices = listed(dict.fromkeys(map(str, rivals)))
        raise SeveralNamesError(
            f"The samples have several names. Set `omics.value` to what marks the right ones: {choices}.", most
        )
    if found[chosen] < len(matched):
        twice = [name for name, sample in matched.items() if list(matched.values()).count(sample) > 1]
        raise SeveralNamesError(f"The names {listed(sorted(twice), 4)} give a sample twice. Use them as its ids.", most)
    wanted = set(ids)
    return {name: sample for name, sample in matched.items() if sample in wanted}


def _compete(one: dict[str, str], other: dict[str, str]) -> bool:
    return bool(one.keys() & other.keys() or set(one.values()) & set(other.values()))


def _ways_to_split(name: str) -> Iterator[tuple[Decoration, str]]:
    """Into each run of words and what is around it. Dates and run numbers may differ before it, or in a file's name."""
    bare = re.sub(r"^\[\d+\] *", "", re.split(r"[/\\]", name)[-1])
    words = list(re.finditer(r"[^\W_]+", bare))
    is_file = RAW_FILE.search(bare)
    for position, first in enumerate(words):
        before = re.sub(r"\d+", "#", bare[: first.start()])
        for last in words[position : position + MOST_WORDS]:
            after = re.sub(r"\d+", "#", bare[last.end() :]) if is_file else bare[last.end() :]
            yield Decoration(before, after), _letters(bare[first.start() : last.end()])


def look_measured(ids: Sequence[str]) -> bool:
    """Whether most are numbers with two decimals or more."""
    return 2 * sum(bool(re.fullmatch(r"-?\d+[.,]\d\d+(e[-+]?\d+)?", cell)) for cell in ids) > len(ids)


def _letters(name: str) -> str:
    """What survives R's `make.names` and a change of letter case."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]+", ".", name).strip(".").casefold())


def _file_stem(name: str) -> str:
    """The sample behind one of featureCounts' BAM paths."""
    file = re.split(r"[/\\]", name)[-1]
    return re.sub(r"(?i)([._]?(aligned|sortedbycoord|sorted|markdup|dedup|out))*\.(bam|sam|cram)$", "", file)
