"""The keys that only reading some samples can settle: the scale, and a rule for repeated features."""

from dataclasses import replace
from pathlib import Path

from cohortlock.errors import CohortlockError
from cohortlock.readers.drafting.keys import Drafted, Keys, Word
from cohortlock.readers.ids import SeveralNamesError
from cohortlock.readers.join import RepeatedFeaturesError
from cohortlock.readers.layouts.block import Block
from cohortlock.readers.measurements import read_measurements
from cohortlock.readers.scales import contradiction, guess_scale
from cohortlock.readers.study import Omics
from cohortlock.readers.study_file import UNCONFIRMED
from cohortlock.readers.tools import Tool
from cohortlock.readers.validity import DATE_LIKE
from cohortlock.schema import validated

MOST_SAMPLES = 60
SCALES = "counts, tpm, intensity or continuous"


def tried_keys(keys: Keys, tool: Tool | None, paths: list[Path], ids: list[str]) -> Keys:
    known = tool.scale if tool else None
    settings = {key: own.value for key, own in keys.items()}
    if isinstance(span := settings.get("features"), dict):  # its last column alone is sure to be omics
        settings["features"] = {"first": span["last"], "last": span["last"]}
    unread = Drafted(Word(known)) if known else Drafted(UNCONFIRMED, f"one of {SCALES}; the values were not read.")
    if UNCONFIRMED in settings.values():
        return {"scale": unread}
    omics = validated(Omics, settings | {"scale": "continuous"}, "The draft is wrong")
    try:
        block, repeated = _read(omics, paths, ids)
    except SeveralNamesError as error:
        return {"value": Drafted(UNCONFIRMED, str(error)), "scale": unread}
    except CohortlockError as error:
        return {"scale": Drafted(unread.value, f"one of {SCALES}. The values could not be read: {error}")}

    guess = contradiction(block.values, known) if known else guess_scale(block.values)
    sure = guess is None or (guess.sure and not known and not span)
    scale = guess.scale if guess else known
    found = {"scale": Drafted(Word(scale), "" if sure or not guess else f"{guess.why}. The scales are {SCALES}.")}
    if repeated and not any(DATE_LIKE.fullmatch(name) for name in block.features):
        rule = "sum" if scale in ("counts", "tpm") else "mean"
        found["repeats"] = Drafted(Word(rule), "some features are listed more than once. The rules are mean and sum.")
    return found


def _read(omics: Omics, paths: list[Path], ids: list[str]) -> tuple[Block, bool]:
    """Some samples, and whether they have repeated features."""
    some = ids[:: 1 + len(ids) // MOST_SAMPLES]
    try:
        return read_measurements(omics, paths, some, ids), False
    except RepeatedFeaturesError:
        return read_measurements(replace(omics, repeats="mean"), paths, some, ids), True
