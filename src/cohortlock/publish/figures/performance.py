"""How well the models do."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cohortlock.publish.figures.style import (
    COLOURS,
    DARK,
    GREY,
    SPLITS,
    STYLES,
    Style,
    jitter,
    legend_below,
    outcome_name,
    short,
    styles_of,
)
from cohortlock.publish.results import Results


def auroc(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    styles = styles_of(results)
    for axes, rows in _by_split(figure, table, 1.4 + 0.3 * len(styles)):
        for row in rows.itertuples():
            y = list(styles).index(row.view)
            style = styles[row.view]
            axes.plot([row.low, row.high], [y, y], color=style.colour, linewidth=2)
            axes.plot(row.value, y, style.marker, color=style.colour, markersize=7)
        axes.axvline(0.5, color=GREY, linewidth=0.8, zorder=0)
        axes.set(xlim=(-0.02, 1.02), ylim=(len(styles) - 0.4, -0.6), xlabel="AUROC, with 95% interval")
        axes.set_yticks(range(len(styles)), [style.name for style in styles.values()])


def roc(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    styles = styles_of(results)
    for axes, rows in _by_split(figure, table, 4.2):
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        for view, curve in rows.groupby("view", sort=False):
            _line(axes, curve["1 - specificity"], curve["sensitivity"], styles[view])
        axes.set(xlabel="1 - specificity", ylabel="Sensitivity")
    legend_below(figure)


def calibration(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    styles = styles_of(results)
    for axes, rows in _by_split(figure, table, 4.2):
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, label="Perfect")
        for view, bins in rows.groupby("view", sort=False):
            axes.vlines(bins["predicted"], bins["low"], bins["high"], styles[view].colour, linewidth=0.8, alpha=0.5)
            _line(axes, bins["predicted"], bins["observed"], styles[view], marked=True)
        axes.set(xlabel="Mean predicted probability, by quintile", ylabel="Observed share, with 95% interval")
    legend_below(figure)


def risk(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    styles = styles_of(results)
    for axes, rows in _by_split(figure, table, 1.2 + 0.7 * len(styles)):
        names = []
        for y, ((view, label), group) in enumerate(_by_view_and_label(rows)):
            colour = styles[view].colour
            face = colour if label else "none"
            axes.scatter(group["probability"], y + jitter(len(group)), 16, facecolors=face, edgecolors=colour)
            names.append(f"{short(view, 12)}: {short(outcome_name(results, label), 16)}")
            axes.plot([results.synopsis.thresholds[view]] * 2, [y - 0.5, y + 0.5], color=GREY, linewidth=0.8, zorder=0)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlim=(-0.03, 1.03), ylim=(len(names) - 0.4, -0.6), xlabel="Predicted probability")


def _by_view_and_label(rows: pd.DataFrame) -> Iterator[tuple[tuple[str, int], pd.DataFrame]]:
    for view, own in rows.groupby("view", sort=False):
        yield from (((view, label), group) for label, group in own.groupby("label"))


def decision_curve(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    styles = styles_of(results)
    for axes, rows in _by_split(figure, table, 3.8):
        for view, curve in rows.groupby("view", sort=False):
            _line(axes, curve["threshold"], curve["net benefit"], styles[view])
        axes.plot(curve["threshold"], curve["treat all"], color=GREY, linewidth=1, label="Call all positive")
        axes.axhline(0, color=DARK, linewidth=0.8, label="Call none")
        axes.set(xlabel="Threshold probability", ylabel="Net benefit", ylim=(-0.1, rows["net benefit"].max() + 0.05))
    legend_below(figure)


def candidates(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    figure.set_size_inches(8, 1.6 + 0.3 * len(table))
    axes = figure.subplots()
    for offset, (view, style) in zip((-0.18, 0, 0.18), STYLES.items(), strict=True):
        y = np.arange(len(table)) + offset
        axes.plot(table[f"fold AUROC {view}"], y, style.marker, color=style.colour, label=style.name, markersize=5)
    names = [f"{short(row.recipe, 55)} (chosen)" if row.chosen else short(row.recipe, 55) for row in table.itertuples()]
    axes.set_yticks(range(len(table)), names)
    axes.axvline(0.5, color=GREY, linewidth=0.8, zorder=0)
    axes.set(xlim=(-0.02, 1.02), ylim=(len(table) - 0.4, -0.6), xlabel="Mean fold AUROC")
    legend_below(figure)


def permutation(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    assert results.audit
    figure.set_size_inches(8, 3)
    tests = [
        ("C", results.audit.chance, "Better than chance?"),
        ("C minus A", results.audit.added_value, "Does omics add?"),
    ]
    for axes, (column, test, question) in zip(figure.subplots(1, 2), tests, strict=True):
        span = (min(table[column].min(), test.score) - 0.02, max(table[column].max(), test.score) + 0.02)
        axes.stairs(*np.histogram(table[column], 25, span), fill=True, color="#BBBBBB", label="Null")
        axes.axvline(test.score, color=COLOURS["C"], linewidth=2, label="Observed")
        axes.set(title=f"{question} p = {test.p_value:.3f}", xlabel=f"Mean fold AUROC, {column}", ylabel="Permutations")
    legend_below(figure)


def curve(figure: Figure, table: pd.DataFrame) -> None:
    """Against the table's first column."""
    figure.set_size_inches(6, 3.6)
    axes = figure.subplots()
    sizes = table.iloc[:, 0]
    if "C low" in table:
        axes.fill_between(
            sizes, table["C low"], table["C high"], color=COLOURS["C"], alpha=0.15, label="C's 95% interval"
        )
    for view, style in STYLES.items():
        _line(axes, sizes, table[view], style, marked=True)
    axes.set(xscale="log", xlabel=table.columns[0].capitalize(), ylabel="Mean AUROC within folds")
    axes.set_xticks(sizes, sizes)
    axes.minorticks_off()
    legend_below(figure)


def _by_split(figure: Figure, table: pd.DataFrame, height: float) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """One panel per split, internal beside external."""
    splits = list(table.groupby("split", sort=False))
    figure.set_size_inches(8 if len(splits) > 1 else 5, height)
    for axes, (split, rows) in zip(figure.subplots(1, len(splits), squeeze=False)[0], splits, strict=True):
        axes.set_title(SPLITS[split])
        yield axes, rows


def _line(axes: Axes, x: pd.Series, y: pd.Series, style: Style, *, marked: bool = False) -> None:
    layer = 2 if style.line == "-" else 3  # the solid line goes under the broken ones
    marker = style.marker if marked else ""
    axes.plot(
        x, y, color=style.colour, linestyle=style.line, marker=marker, markersize=5, label=style.name, zorder=layer
    )
