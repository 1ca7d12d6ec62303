"""The figures. Each is drawn from the table of the same name, which is saved beside it."""

import textwrap
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

COLOURS = {"A": "#0072B2", "B": "#E69F00", "C": "#009E73"}  # from Okabe and Ito's colour-blind-safe set
LINES = {"A": "--", "B": ":", "C": "-"}
MARKERS = {"A": "s", "B": "^", "C": "o"}
NAMES = {"A": "A clinical", "B": "B omics", "C": "C combined"}
SPLITS = {"internal": "Internal (cross-validated)", "external": "External"}
GREY, DARK, ACCENT = "#999999", "#333333", "#882255"
LOW_TO_HIGH = LinearSegmentedColormap.from_list("level", ["#F4B6D2", ACCENT, "#2B0A3D"]).with_extremes(bad=GREY)
Facts = dict[str, Any]


def _short(text: str, width: int = 28) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}\u2026"


def _by_split(figure: Figure, table: pd.DataFrame, height: float) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """One panel per split, internal beside external."""
    splits = list(table.groupby("split", sort=False))
    figure.set_size_inches(8 if len(splits) > 1 else 5, height)
    for axes, (split, rows) in zip(figure.subplots(1, len(splits), squeeze=False)[0], splits, strict=True):
        axes.set_title(SPLITS[split])
        yield axes, rows


def _legend(figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=5 if len(figure.axes) > 1 else 3)


def _style(view: str) -> dict[str, Any]:
    return {"color": COLOURS[view], "linestyle": LINES[view], "label": NAMES[view], "zorder": 3 if view != "C" else 2}


def auroc(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    for axes, rows in _by_split(figure, table, 2.3):
        for y, row in enumerate(rows.itertuples()):
            axes.plot([row.low, row.high], [y, y], color=COLOURS[row.view], linewidth=2)
            axes.plot(row.value, y, MARKERS[row.view], color=COLOURS[row.view], markersize=7)
        axes.axvline(0.5, color=GREY, linewidth=0.8, zorder=0)
        axes.set(xlim=(-0.02, 1.02), ylim=(2.6, -0.6), xlabel="AUROC, with 95% interval")
        axes.set_yticks(range(3), list(NAMES.values()))


def roc(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    for axes, rows in _by_split(figure, table, 4.2):
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        for view, curve in rows.groupby("view"):
            axes.plot(curve["1 - specificity"], curve["sensitivity"], **_style(view))
        axes.set(xlabel="1 - specificity", ylabel="Sensitivity")
    _legend(figure)


def calibration(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    for axes, rows in _by_split(figure, table, 4.2):
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, label="Perfect")
        for view, bins in rows.groupby("view"):
            axes.vlines(bins["predicted"], bins["low"], bins["high"], COLOURS[view], linewidth=0.8, alpha=0.5)
            axes.plot(bins["predicted"], bins["observed"], marker=MARKERS[view], markersize=5, **_style(view))
        axes.set(xlabel="Mean predicted probability, by quintile", ylabel="Observed share, with 95% interval")
    _legend(figure)


def _jitter(count: int) -> np.ndarray:
    return (np.arange(count) * 0.618034 % 1 - 0.5) * 0.55


def risk(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    for axes, rows in _by_split(figure, table, 3.3):
        groups = list(rows.groupby(["view", "label"]))
        for y, ((view, label), group) in enumerate(groups):
            face = COLOURS[view] if label else "none"
            axes.scatter(group["probability"], y + _jitter(len(group)), 16, facecolors=face, edgecolors=COLOURS[view])
        axes.set_yticks(range(len(groups)), [f"{v}: {_short(facts['outcomes'][y], 16)}" for (v, y), _ in groups])
        axes.axvline(0.5, color=GREY, linewidth=0.8, zorder=0)
        axes.set(xlim=(-0.03, 1.03), ylim=(5.6, -0.6), xlabel="Predicted probability")


def decision_curve(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    for axes, rows in _by_split(figure, table, 3.8):
        for view, curve in rows.groupby("view"):
            axes.plot(curve["threshold"], curve["net benefit"], **_style(view))
        axes.plot(curve["threshold"], curve["treat all"], color=GREY, linewidth=1, label="Call all positive")
        axes.axhline(0, color=DARK, linewidth=0.8, label="Call none")
        axes.set(xlabel="Threshold probability", ylabel="Net benefit", ylim=(-0.1, rows["net benefit"].max() + 0.05))
    _legend(figure)


def candidates(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    figure.set_size_inches(8, 1.6 + 0.3 * len(table))
    axes = figure.subplots()
    for offset, view in zip((-0.18, 0, 0.18), COLOURS, strict=True):
        y = np.arange(len(table)) + offset
        axes.plot(table[f"fold AUROC {view}"], y, MARKERS[view], color=COLOURS[view], label=NAMES[view], markersize=5)
    names = [_short(row.recipe, 55) + " (chosen)" * bool(row.chosen) for row in table.itertuples()]
    axes.set_yticks(range(len(table)), names)
    axes.axvline(0.5, color=GREY, linewidth=0.8, zorder=0)
    axes.set(xlim=(-0.02, 1.02), ylim=(len(table) - 0.4, -0.6), xlabel="Mean fold AUROC")
    _legend(figure)


def permutation(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    figure.set_size_inches(8, 3)
    audit = facts["audit"]
    tests = [("C", "fold_auroc", "permutation_p", "Better than chance?")]
    tests += [("C minus A", "added_value", "added_value_p", "Does omics add?")]
    for axes, (column, score, p, question) in zip(figure.subplots(1, 2), tests, strict=True):
        low, high = min(table[column].min(), audit[score]), max(table[column].max(), audit[score])
        axes.stairs(
            *np.histogram(table[column], 25, (low - 0.02, high + 0.02)), fill=True, color="#BBBBBB", label="Null"
        )
        axes.axvline(audit[score], color=COLOURS["C"], linewidth=2, label="Observed")
        axes.set(title=f"{question} p = {audit[p]:.3f}", xlabel=f"Mean fold AUROC, {column}", ylabel="Permutations")
    _legend(figure)


def stability(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    top = table.head(15)
    figure.set_size_inches(8, 1.7 + 0.22 * len(top))
    axes = figure.subplots()
    axes.barh(range(len(top)), top["selected in folds"], color="#CCCCCC", label="Selected in folds")
    axes.plot(top["selected in bootstraps"], range(len(top)), "o", color=DARK, label="Selected in bootstraps")
    axes.plot(top["top ten in bootstraps"], range(len(top)), "x", color=ACCENT, label="Top ten in bootstraps")
    axes.set_yticks(range(len(top)), [_short(name) for name in top["feature"]])
    axes.set(
        xlim=(-0.02, 1.02),
        ylim=(len(top) - 0.4, -0.6),
        xlabel="Share of fits",
    )
    axes.set_title(facts["standing"], fontsize=8)
    _legend(figure)


def _explained(facts: Facts, model: dict[str, Any]) -> str:
    text = f"In-sample {model['method']} attributions of {model['model']}."
    return "\n".join([*textwrap.wrap(text, 112), facts["standing"]])


def attributions(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    models = [model for model in facts["models"] if model["model"] in set(table["model"])]
    figure.set_size_inches(8, 0.5 + len(models) * (1.2 + 0.2 * min(15, table["feature"].nunique())))
    for axes, model in zip(figure.subplots(len(models), squeeze=False)[:, 0], models, strict=True):
        rows = table[table["model"] == model["model"]]
        y, names = pd.factorize(rows["feature"])
        level = pd.to_numeric(rows["value"], errors="coerce").groupby(y).rank(pct=True)
        points = axes.scatter(
            rows["attribution"], y + _jitter(len(y)), 11, level, cmap=LOW_TO_HIGH, vmin=0, vmax=1, plotnonfinite=True
        )
        axes.set_yticks(range(len(names)), [_short(name) for name in names])
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=f"Change in log odds of {_short(facts['outcomes'][1])}")
        axes.set_title(_explained(facts, model), fontsize=8)
        bar = figure.colorbar(points, ax=axes, aspect=30, label="Value (grey: category or missing)")
        bar.set_ticks([0, 1], labels=["low", "high"])


def examples(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    figure.set_size_inches(8, 4)
    for axes, (_, rows) in zip(figure.subplots(1, 2, sharex=True), table.groupby("label", sort=False), strict=True):
        first = rows.iloc[0]
        axes.barh(range(len(rows)), rows["attribution"], color=np.where(rows["attribution"] > 0, ACCENT, GREY))
        axes.set_yticks(range(len(rows)), [_short(name, 20) for name in rows["feature"]])
        axes.axvline(0, color=DARK, linewidth=0.8)
        who = f"{_short(first['sample'], 18)}, {_short(facts['outcomes'][first['label']], 18)}"
        axes.set(title=f"{who}\nfitted probability {first['probability']:.2f}", xlabel="Change in log odds")
        axes.invert_yaxis()
    figure.supxlabel(_explained(facts, facts["models"][0]), fontsize=8)


def dependence(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    figure.set_size_inches(8, 4.8)
    for i, (name, rows) in enumerate(table.groupby("feature", sort=False)):
        axes, numbers = figure.add_subplot(2, 3, i + 1), pd.to_numeric(rows["value"], errors="coerce")
        x = numbers if numbers.notna().any() else rows["value"].map(lambda level: _short(level or "missing", 9))
        for label, face in ((1, ACCENT), (0, "none")):
            own = rows["label"] == label
            style: Facts = {"facecolors": face, "edgecolors": ACCENT if label else DARK, "linewidths": 0.7}
            axes.scatter(x[own], rows["attribution"][own], 14, label=_short(facts["outcomes"][label], 20), **style)
        axes.set(xlabel=_short(name), ylabel="" if i % 3 else "Change in log odds", xmargin=0.15)
        axes.locator_params(axis="y", nbins=4)
    figure.axes[0].legend(fontsize=7, loc="lower left", bbox_to_anchor=(0, 1.02), frameon=True)
    figure.supxlabel(_explained(facts, facts["models"][0]), fontsize=8)


def change_over_time(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    top, sizes = table.head(15), facts["change"]
    figure.set_size_inches(8, 1.5 + 0.2 * len(top))
    axes = figure.subplots()
    axes.barh(range(len(top)), top["Cohen's d"], color=np.where(top["Cohen's d"] > 0, ACCENT, GREY))
    axes.set_yticks(range(len(top)), [_short(name) for name in top["feature"]])
    groups = f"{sizes['positive']} positive against {sizes['negative']} negative subjects"
    axes.set(title=f"Descriptive only, and may be noise: {groups}")
    axes.set(xlabel="Cohen's d of last visit minus first", ylim=(len(top) - 0.4, -0.6))


def shift(figure: Figure, table: pd.DataFrame, facts: Facts) -> None:
    figure.set_size_inches(8, 2.8)
    axes, values = figure.subplots(), table.dropna()
    reach = np.max(values["shift"].abs().to_numpy(), initial=1) * 1.05
    omics, clinical = (values["shift"][values["kind"] == kind] for kind in ("omics", "clinical"))
    axes.stairs(*np.histogram(omics, 40, (-reach, reach)), fill=True, color=COLOURS["B"], label="Selected features")
    axes.plot(clinical, np.zeros(len(clinical)), "s", color=COLOURS["A"], label="Covariates", clip_on=False, zorder=4)
    axes.axvline(0, color=DARK, linewidth=0.8)
    axes.set(xlabel="External mean minus development mean, in development SDs", ylabel="Features")
    _legend(figure)


FIGURES: list[Callable[[Figure, pd.DataFrame, Facts], None]] = [auroc, roc, calibration, risk, decision_curve]
FIGURES += [candidates, permutation, stability, attributions, examples, dependence, change_over_time, shift]
