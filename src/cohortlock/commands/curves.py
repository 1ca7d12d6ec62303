"""Showing and saving a curve of cross-validated AUROCs."""

import tempfile
import uuid
from pathlib import Path

import pandas as pd

from cohortlock.commands.destination import Outputs, deliver_within
from cohortlock.publish.curve import write_curve


def publish_curve(outputs: Outputs, name: str, table: pd.DataFrame) -> None:
    inputs = outputs.inputs
    print(table.to_string(index=False, float_format="{:.3f}".format))
    marks = ["SIMULATED DATA"] * inputs.study.simulated + ["UNPINNED INPUTS"] * inputs.unpinned
    with tempfile.TemporaryDirectory() as scratch:
        write_curve(name, table, marks, Path(scratch))
        target = deliver_within(outputs, Path(scratch), name, uuid.uuid4().hex)
    print(f"Figure:  {target / 'figures' / f'{name}.png'}")
