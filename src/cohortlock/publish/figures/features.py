"""What the models use, and how it moved between the cohorts."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from cohortlock.publish.figures.style import (
    ACCENT,
    COLOURS,
    DARK,
    GREY,
    Sheet,
    jitter,
    legend_below,
    outcome_label,
    short,
)
from cohortlock.publish.results import Results

SHOWN = 15
ROW = 0.19  # inches
LOW_TO_HIGH = LinearSegmentedColormap.from_list("level", ["#F4B6D2", ACCENT, "#2B0A3D"]).with_extremes(bad=GREY)


def stability(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    top = table.head(SHOWN)
    y = range(len(top))
    names = [short(name) for name in top["feature"]]
    [axes] = sheet.panels([""], 0.2 + ROW * len(top), names, legend=3, note=results.standing)
    axes.barh(y, top["selected in folds"], color="#CCCCCC", label="In folds")
    axes.plot(top["selected in bootstraps"], y, "o", color=DARK, label="In resamples")
    axes.plot(top["top ten in bootstraps"], y, "x", color=ACCENT, label="Top ten in resamples")
    _name_rows(axes, names)
    axes.set(xlim=(-0.03, 1.03), xticks=[0, 0.5, 1], xlabel="Share of fits that select it")
    legend_below(axes)


def attributions(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    assert results.explanation
    models = results.explanation.chosen_first(results.synopsis.recipe)
    tables = [table[table["model"] == each.model] for each in models]
    titles = [f"{each.model} ({each.method})" for each in models]
    note = f"Darker is a higher value; grey a category or missing. In-sample. {results.standing}"
    height = 0.2 + ROW * max(rows["feature"].nunique() for rows in tables)
    panels = sheet.panels(titles, height, [short(name) for name in table["feature"].unique()], note=note)
    for axes, rows in zip(panels, tables, strict=True):
        y, names = pd.factorize(rows["feature"])
        level = pd.to_numeric(rows["value"], errors="coerce").groupby(y).rank(pct=True)
        colours: dict[str, Any] = {"cmap": LOW_TO_HIGH, "vmin": 0, "vmax": 1, "plotnonfinite": True}
        axes.scatter(rows["attribution"], y + jitter(len(y)), 11, level, **colours)
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        _name_rows(axes, [short(name) for name in names])
        axes.set(xlabel=f"Push towards {outcome_label(results, 1, 16)}")


def examples(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    subjects = [rows for _, rows in table.groupby("label", sort=False)]
    titles = [
        f"{short(first['sample'], 16)}, {outcome_label(results, first['label'], 16)}: fitted {first['probability']:.2f}"
        for first in (rows.iloc[0] for rows in subjects)
    ]
    names = [short(name) for name in table["feature"]]
    panels = sheet.panels(titles, 0.2 + ROW * len(subjects[0]), names, note=_about_the_first(results))
    reach = 1.05 * table["attribution"].abs().max() or 1
    for axes, rows in zip(panels, subjects, strict=True):
        axes.barh(range(len(rows)), rows["attribution"], color=np.where(rows["attribution"] > 0, ACCENT, GREY))
        axes.axvline(0, color=DARK, linewidth=0.8)
        _name_rows(axes, [short(name) for name in rows["feature"]])
        axes.set(xlabel="Change in log odds", xlim=(-reach, reach))


def dependence(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    inputs = dict(list(table.groupby("feature", sort=False)))
    panels = sheet.panels([short(name, 44) for name in inputs], 1.1, legend=2, note=results.standing)
    for axes, rows in zip(panels, inputs.values(), strict=True):
        x = pd.to_numeric(rows["value"], errors="coerce").to_numpy(float)
        if np.isnan(x).all():
            x, levels = pd.factorize(rows["value"].map(lambda level: level or "missing"), sort=True)
            x = x + jitter(len(x))
            axes.set_xticks(
                range(len(levels)), [_two_lines(level, max(40 // len(levels), 5)) for level in levels], size=8.5
            )
            axes.set_xlim(-0.5, len(levels) - 0.5)
        else:
            axes.locator_params("x", nbins=5)
            axes.set_xlabel("Value")
        for label, face, edge in [(1, ACCENT, ACCENT), (0, "none", DARK)]:
            own = (rows["label"] == label).to_numpy()
            outcome = outcome_label(results, label, 20)
            axes.plot(x[own], rows["attribution"][own], "o", ms=3.8, mfc=face, mec=edge, mew=0.7, label=outcome)
        axes.locator_params("y", nbins=3)
        axes.set_ylabel("Log odds", labelpad=1)
        legend_below(axes)


def change_over_time(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    assert results.explanation and results.explanation.change
    change = results.explanation.change
    top = table.head(SHOWN)
    names = [short(name) for name in top["feature"]]
    note = (
        f"Descriptive only, and may be noise: {change.positive} positive against {change.negative} negative subjects."
    )
    [axes] = sheet.panels([""], 0.2 + ROW * len(top), names, note=note)
    axes.barh(range(len(top)), top["Cohen's d"], color=[ACCENT if d > 0 else GREY for d in top["Cohen's d"]])
    _name_rows(axes, names)
    axes.set(xlabel="Cohen's d of the change")


def shift(sheet: Sheet, table: pd.DataFrame, results: Results) -> None:
    [axes] = sheet.panels([""], 1.7, legend=2)
    known = table.dropna()
    reach = np.max(known["shift"].abs().to_numpy(), initial=1) * 1.05
    omics = known["shift"][known["kind"] == "omics"]
    clinical = known["shift"][known["kind"] == "clinical"]
    axes.stairs(*np.histogram(omics, 40, (-reach, reach)), fill=True, color=COLOURS["B"], label="Selected features")
    axes.plot(clinical, np.zeros(len(clinical)), "s", color=COLOURS["A"], label="Covariates", clip_on=False, zorder=4)
    axes.axvline(0, color=DARK, linewidth=0.8)
    axes.set(xlabel="Shift of the mean, in development SDs", ylabel="Features")
    axes.locator_params(nbins=5)
    legend_below(axes)


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names, size=8.5)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.locator_params("x", nbins=4)


def _two_lines(text: str, width: int) -> str:
    first, _, rest = text.rpartition(" ") if len(text) > width else ("", "", text)
    return "\n".join(short(part, width) for part in (first, rest) if part)


def _about_the_first(results: Results) -> str:
    assert results.explanation
    explained = results.explanation.models[0]
    return f"In-sample {explained.method} attributions of {explained.model}. {results.standing}"
