"""The numbers and the verdict of result.md, from the prediction rows."""

from cohortlock.core.metrics.contract import table_metrics, with_tokens
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.verdict import compare, verdict
from cohortlock.core.views import VIEWS, A, C, Predictions, View


def result_numbers(internal: Predictions, fold_auroc: dict[View, float], external: Predictions) -> dict[str, object]:
    """What fills the gaps in result.md's text."""

    def shown(*values: float | str, between: str = " to ") -> str:
        return between.join(v if isinstance(v, str) else f"{round(v, 12) + 0.0:#.7g}" for v in values)

    comparison = compare(external.labels, external.by_view[C], external.by_view[A])
    numbers: dict[str, object] = {"verdict": verdict(comparison), "gain": shown(comparison.gain.value)}
    numbers["interval"] = shown(comparison.gain.low, comparison.gain.high)
    numbers["delong"] = shown(comparison.delong.low, comparison.delong.high) if comparison.delong else "undefined"
    for role, split in {"internal": internal, "external": external}.items():
        numbers |= {f"{role}_size": len(split.ids), f"{role}_positive": split.labels.sum()}
    for view in VIEWS:
        pooled = float(auroc(internal.labels, internal.by_view[view]))
        metrics = with_tokens(table_metrics(external.labels[None], external.by_view[view][None]))
        numbers[f"row_{view.letter}"] = shown(pooled, fold_auroc[view], *metrics.values(), between=" | ")
        numbers[f"auroc_{view.letter}"] = shown(metrics["auroc"])
    return numbers
