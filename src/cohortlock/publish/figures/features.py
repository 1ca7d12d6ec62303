"""What the models use, and how it moved between the cohorts."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from cohortlock.publish.figures.style import ACCENT, COLOURS, DARK, GREY, jitter, legend_below, outcome_name, short
from cohortlock.publish.results import Results

SHOWN = 15
LOW_TO_HIGH = LinearSegmentedColormap.from_list("level", ["#F4B6D2", ACCENT, "#2B0A3D"]).with_extremes(bad=GREY)


def stability(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    top = table.head(SHOWN)
    y = range(len(top))
    figure.set_size_inches(8, 1.7 + 0.22 * len(top))
    axes = figure.subplots()
    axes.barh(y, top["selected in folds"], color="#CCCCCC", label="Selected in folds")
    axes.plot(top["selected in bootstraps"], y, "o", color=DARK, label="Selected in bootstraps")
    axes.plot(top["top ten in bootstraps"], y, "x", color=ACCENT, label="Top ten in bootstraps")
    axes.set_yticks(y, [short(name) for name in top["feature"]])
    axes.set(xlim=(-0.02, 1.02), ylim=(len(top) - 0.4, -0.6), xlabel="Share of fits")
    axes.set_title(results.standing, fontsize=8)
    legend_below(figure)


def attributions(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    models = list(table.groupby("model", sort=False))
    figure.set_size_inches(8, 0.5 + len(models) * (1.2 + 0.2 * min(SHOWN, table["feature"].nunique())))
    for axes, (model, rows) in zip(figure.subplots(len(models), squeeze=False)[:, 0], models, strict=True):
        y, names = pd.factorize(rows["feature"])
        level = pd.to_numeric(rows["value"], errors="coerce").groupby(y).rank(pct=True)
        points = axes.scatter(
            rows["attribution"], y + jitter(len(y)), 11, level, cmap=LOW_TO_HIGH, vmin=0, vmax=1, plotnonfinite=True
        )
        axes.set_yticks(range(len(names)), [short(name) for name in names])
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=f"Change in log odds of {short(outcome_name(results, 1))}")
        axes.set_title(_caption(results, model), fontsize=8)
        bar = figure.colorbar(points, ax=axes, aspect=30, label="Value (grey: category or missing)")
        bar.set_ticks([0, 1], labels=["low", "high"])


def examples(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    figure.set_size_inches(8, 4)
    for axes, (label, rows) in zip(figure.subplots(1, 2, sharex=True), table.groupby("label", sort=False), strict=True):
        first = rows.iloc[0]
        axes.barh(range(len(rows)), rows["attribution"], color=np.where(rows["attribution"] > 0, ACCENT, GREY))
        axes.set_yticks(range(len(rows)), [short(name, 20) for name in rows["feature"]])
        axes.axvline(0, color=DARK, linewidth=0.8)
        who = f"{short(first['sample'], 18)}, {short(outcome_name(results, label), 18)}"
        axes.set(title=f"{who}\nfitted probability {first['probability']:.2f}", xlabel="Change in log odds")
        axes.invert_yaxis()
    figure.supxlabel(_caption(results), fontsize=8)


def dependence(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    figure.set_size_inches(8, 4.8)
    for panel, (name, rows) in enumerate(table.groupby("feature", sort=False)):
        axes = figure.add_subplot(2, 3, panel + 1)
        numbers = pd.to_numeric(rows["value"], errors="coerce")
        x = numbers if numbers.notna().any() else rows["value"].map(lambda level: short(level or "missing", 9))
        for label, face, edge in [(1, ACCENT, ACCENT), (0, "none", DARK)]:
            own = rows["label"] == label
            outcome = short(outcome_name(results, label), 20)
            axes.scatter(
                x[own], rows["attribution"][own], 14, facecolors=face, edgecolors=edge, linewidths=0.7, label=outcome
            )
        axes.set(xlabel=short(name), ylabel="" if panel % 3 else "Change in log odds", xmargin=0.15)
        axes.locator_params(axis="y", nbins=4)
    figure.axes[0].legend(fontsize=7, loc="lower left", bbox_to_anchor=(0, 1.02), frameon=True)
    figure.supxlabel(_caption(results), fontsize=8)


def change_over_time(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    assert results.explanation and results.explanation.change
    change = results.explanation.change
    top = table.head(SHOWN)
    figure.set_size_inches(8, 1.5 + 0.2 * len(top))
    axes = figure.subplots()
    axes.barh(range(len(top)), top["Cohen's d"], color=[ACCENT if d > 0 else GREY for d in top["Cohen's d"]])
    axes.set_yticks(range(len(top)), [short(name) for name in top["feature"]])
    groups = f"{change.positive} positive against {change.negative} negative subjects"
    axes.set(title=f"Descriptive only, and may be noise: {groups}")
    axes.set(xlabel="Cohen's d of last visit minus first", ylim=(len(top) - 0.4, -0.6))


def shift(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    figure.set_size_inches(8, 2.8)
    axes = figure.subplots()
    known = table.dropna()
    reach = np.max(known["shift"].abs().to_numpy(), initial=1) * 1.05
    omics = known["shift"][known["kind"] == "omics"]
    clinical = known["shift"][known["kind"] == "clinical"]
    axes.stairs(*np.histogram(omics, 40, (-reach, reach)), fill=True, color=COLOURS["B"], label="Selected features")
    axes.plot(clinical, np.zeros(len(clinical)), "s", color=COLOURS["A"], label="Covariates", clip_on=False, zorder=4)
    axes.axvline(0, color=DARK, linewidth=0.8)
    axes.set(xlabel="External mean minus development mean, in development SDs", ylabel="Features")
    legend_below(figure)


def _caption(results: Results, model: str | None = None) -> str:
    """For this model's attributions, or the first one's."""
    assert results.explanation
    explained = next(each for each in results.explanation.models if model in (None, each.model))
    text = f"In-sample {explained.method} attributions of {explained.model}."
    return "\n".join([*textwrap.wrap(text, 112), results.standing])
