"""A curve of cross-validated AUROC against one quantity, such as the size of a panel, as a table and a figure."""

from pathlib import Path

import pandas as pd

from cohortlock.publish.report import table_csv


def write_curve(name: str, table: pd.DataFrame, marks: list[str], folder: Path) -> None:
    """The table's first column is the quantity, and it has a column for each view."""
    from cohortlock.publish.figures.drawing import draw_figure
    from cohortlock.publish.figures.performance import curve

    (folder / "tables").mkdir()
    (folder / "tables" / f"{name}.csv").write_bytes(table_csv(table, marks).encode())
    (folder / "figures").mkdir()
    draw_figure(lambda sheet: curve(sheet, table), marks, folder / "figures" / f"{name}.png")
