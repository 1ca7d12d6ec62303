"""`init`, the outcome filled in, and `inspect`."""

import re

import pandas as pd

from lab import command

OUTCOME = "outcome: {column: group, positive: case, negative: control}"


def drafted(folder, samples, omics, answer=""):
    """The study file, and what `init` said."""
    study = folder / "draft.yaml"
    said = command("init", folder / samples, folder / omics, f"out={study}")
    text = re.sub(r"(?m)^outcome: .*", OUTCOME, study.read_text())
    study.write_text(text.replace("value: CONFIRM", f"value: {answer}") if answer else text)
    return study, said


def inspected(study, *words, fails=False):
    """What `inspect` said, and the two tables that it wrote."""
    out = study.parent / f"as read {len(list(study.parent.iterdir()))}"
    said = command("inspect", f"study={study}", f"out={out}", *words, fails=fails)
    return said, *(pd.read_csv(out / file, index_col=0) for file in ("samples.csv", "omics.csv"))
