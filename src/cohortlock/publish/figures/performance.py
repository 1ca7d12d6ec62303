"""How well the models do."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cohortlock.core.metrics.score_intervals import Estimate
from cohortlock.publish.figures.style import (
    ACCENT,
    COLOURS,
    DARK,
    GREY,
    SPLITS,
    STYLES,
    Sheet,
    Style,
    jitter,
    legend_below,
    outcome_label,
    short,
    styles_of,
)
from cohortlock.publish.results import Results


def auroc(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    styles = styles_of(results)
    names = [style.name for style in styles.values()]
    for axes, rows in _by_split(sheet, table, 0.36 * len(styles), names):
        for row in rows.itertuples():
            y = list(styles).index(row.view)
            style = styles[row.view]
            axes.plot([row.low, row.high], [y, y], color=style.colour, linewidth=2)
            axes.plot(row.value, y, style.marker, color=style.colour, markersize=7)
        axes.axvline(0.5, color=GREY, linewidth=0.8, zorder=0)
        axes.set(xlim=(-0.02, 1.02), ylim=(len(styles) - 0.4, -0.6), xlabel="AUROC, with 95% interval")
        axes.set_yticks(range(len(styles)), names)


def roc(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    styles = styles_of(results)
    for axes, rows in _by_split(sheet, table, 2.9, legend=len(styles)):
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        for view, points in rows.groupby("view", sort=False):
            x, y = points["1 - specificity"], points["sensitivity"]
            _line(axes, x, y, styles[view]._replace(name=f"{short(styles[view].name, 12)}: {np.trapezoid(y, x):.2f}"))
        axes.set(xlabel="1 - specificity", ylabel="Sensitivity")
        legend_below(axes)


def calibration(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    styles = styles_of(results)
    for axes, rows in _by_split(sheet, table, 2.9, legend=len(styles) + 1):
        for view, bins in rows.groupby("view", sort=False):
            axes.vlines(bins["predicted"], bins["low"], bins["high"], styles[view].colour, linewidth=0.8, alpha=0.5)
            _line(axes, bins["predicted"], bins["observed"], styles[view], marked=True)
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, label="Perfect", zorder=0)
        axes.set(xlabel="Mean predicted probability, by fifths", ylabel="Observed share, with 95% interval")
        legend_below(axes)


def risk(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    styles = styles_of(results)
    places = [(view, label) for view in styles for label in (0, 1)]
    names = [f"{short(view, 8)}: {outcome_label(results, label, 13)}" for view, label in places]
    for axes, rows in _by_split(sheet, table, 0.32 * len(places), names):
        for (view, label), group in rows.groupby(["view", "label"]):
            y = places.index((view, label))
            colour = styles[view].colour
            face = colour if label else "none"
            axes.scatter(group["probability"], y + jitter(len(group)), 16, facecolors=face, edgecolors=colour)
            axes.plot([results.synopsis.thresholds[view]] * 2, [y - 0.5, y + 0.5], color=GREY, linewidth=0.8, zorder=0)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlim=(-0.03, 1.03), ylim=(len(names) - 0.4, -0.6), xlabel="Predicted probability", xticks=[0, 0.5, 1])


def decision_curve(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    styles = styles_of(results)
    for axes, rows in _by_split(sheet, table, 2.5, legend=len(styles) + 2):
        for view, points in rows.groupby("view", sort=False):
            _line(axes, points["threshold"], points["net benefit"], styles[view])
        everyone: dict[str, Any] = {"color": "#CCCCCC", "linewidth": 4, "label": "Act on everyone", "zorder": 1}
        axes.plot(points["threshold"], points["treat all"], **everyone)
        axes.axhline(0, color="black", linewidth=0.8, label="Act on no one")
        axes.set(xlabel="Threshold probability", ylabel="Net benefit", ylim=(-0.1, rows["net benefit"].max() + 0.05))
        legend_below(axes)


def candidates(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    labels = [row.recipe + " (chosen)" * bool(row.chosen) for row in table.itertuples()]
    names = ["\n".join(textwrap.wrap(label, 24, max_lines=4)) for label in labels]
    each = 0.1 + 0.14 * max(name.count("\n") + 1 for name in names)
    [axes] = sheet.panels([""], min(each * len(table), 7), names, legend=3)
    for offset, (view, style) in zip((-0.18, 0, 0.18), STYLES.items(), strict=True):
        y = np.arange(len(table)) + offset
        axes.plot(table[f"fold AUROC {view}"], y, style.marker, color=style.colour, label=style.name, markersize=5)
    axes.set_yticks(range(len(table)), names, size=8.5)
    axes.axvline(0.5, color=GREY, linewidth=0.8, zorder=0)
    axes.set(xlim=(-0.02, 1.02), ylim=(len(table) - 0.5, -0.5), xlabel="AUROC within folds", xticks=[0, 0.5, 1])
    legend_below(axes)


def permutation(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    assert results.audit
    tests = {"C": results.audit.chance, "C minus A": results.audit.added_value}
    questions = ("Is C better than chance?", "Does omics add?")
    titles = [f"{question} p = {test.p_value:.3f}" for question, test in zip(questions, tests.values(), strict=True)]
    measures = ("C's AUROC within folds", "Gain in AUROC within folds")
    for axes, (column, test), measure in zip(sheet.panels(titles, 1.7, legend=2), tests.items(), measures, strict=True):
        span = (min(table[column].min(), test.score) - 0.02, max(table[column].max(), test.score) + 0.02)
        axes.stairs(*np.histogram(test.null_scores, 25, span), fill=True, color="#BBBBBB", label="Shuffled outcomes")
        axes.axvline(test.score, color=COLOURS["C"], linewidth=2, label="Real outcomes")
        axes.set(xlabel=measure, ylabel="Shuffles")
        axes.locator_params(nbins=5)
        legend_below(axes)


def curve(sheet: Sheet, table: pd.DataFrame) -> None:
    """Against the table's first column."""
    [axes] = sheet.panels([""], 2.5, legend=4)
    sizes = table.iloc[:, 0]
    for view, style in STYLES.items():
        _line(axes, sizes, table[view], style, marked=True)
    if "C low" in table:
        axes.fill_between(
            sizes, table["C low"], table["C high"], color=COLOURS["C"], alpha=0.15, label="C's 95% interval"
        )
    axes.set(xscale="log", xlabel=table.columns[0].capitalize(), ylabel="Mean AUROC within folds")
    axes.set_xticks(sizes, sizes)
    axes.minorticks_off()
    legend_below(axes)


def forest(sheet: Sheet, gains: list[tuple[str, Estimate, bool]], pooled: Estimate | None) -> None:
    """Each cohort's gain, with whether it is among those pooled."""
    rows = [(short(name, 16), gain, "s", DARK if counts else GREY) for name, gain, counts in gains]
    rows += [("Pooled", pooled, "D", ACCENT)] if pooled else []
    names = [name for name, *_ in rows]
    [axes] = sheet.panels([""], 0.36 * len(rows), names)
    axes.axvline(0, color=GREY, linestyle="--")
    for place, (_, gain, marker, colour) in enumerate(rows):
        axes.plot([gain.low, gain.high], [place, place], color=colour)
        axes.plot(gain.value, place, marker, color=colour)
    axes.set_yticks(range(len(rows)), names)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Gain in AUROC, with 95% interval")
    axes.locator_params("x", nbins=5)


def _by_split(
    sheet: Sheet, table: pd.DataFrame, height: float, labels: list[str] | None = None, legend: int = 0
) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """One panel per split."""
    splits = dict(list(table.groupby("split", sort=False)))
    return zip(sheet.panels([SPLITS[split] for split in splits], height, labels, legend), splits.values(), strict=True)


def _line(axes: Axes, x: pd.Series, y: pd.Series, style: Style, *, marked: bool = False) -> None:
    layer = 2 if style.line == "-" else 3  # the solid line goes under the broken ones
    marker = style.marker if marked else ""
    axes.plot(
        x, y, color=style.colour, linestyle=style.line, marker=marker, markersize=5, label=style.name, zorder=layer
    )
