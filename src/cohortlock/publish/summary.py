"""summary.json."""

from cohortlock.audits.audit import Audit
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.metrics.precision import POWER_80, chance_auroc, subjects_needed
from cohortlock.core.metrics.resampling import percentile_interval, stratified_resamples
from cohortlock.core.metrics.score_intervals import Estimate
from cohortlock.core.views import A, C
from cohortlock.formats import Document
from cohortlock.publish.results import Results
from cohortlock.schema import as_plain

WORTHWHILE_GAIN = 0.1


def summary_document(results: Results) -> Document:
    study = results.study
    summary: Document = {
        "format": 1,
        "run_id": results.run_id,
        "study": study.name,
        "verdict": results.verdict,
        "warnings": results.marks,
        "caveats": [as_plain(caveat) for caveat in results.caveats],
        "simulated": study.simulated,
        "unpinned": results.record.unpinned,
        "post_hoc": results.record.post_hoc,
        "recipe": results.synopsis.recipe,
        "metrics": {},
        "intervals": {},
        "difference": {split.split: _difference(results, role) for role, split in results.splits.items()},
        "against_comparators": {},
        "precision": _precision(results),
        "record": as_plain(results.record),
    }
    for role, split in results.splits.items():
        by_name = {results.views[view]: own for view, own in results.performance[role].items()}
        summary["metrics"][split.split] = {name: own.values for name, own in by_name.items()}
        summary["intervals"][split.split] = {name: own.intervals for name, own in by_name.items()}
    if internal := results.internal:
        summary["development_run_id"] = internal.development.chosen.run_id
        summary["fold_difference"] = _gain(internal.fold_gain())
        summary["corrected_fold_auroc"] = as_plain(internal.development.corrected)
        if internal.sites and internal.sites.gain:
            summary["leave_one_site_out"] = _gain(internal.sites.gain)
    for each in results.against_comparators:
        in_split = summary["against_comparators"].setdefault(results.splits[each.role].split, {})
        in_split.setdefault(each.comparator, {})[study.view_names[each.view]] = _gain(each.gain)
    if results.external and results.external.sites and results.external.sites.gain:
        summary["within_external_sites"] = _gain(results.external.sites.gain)
    if results.audit:
        summary["audit"] = audit_document(results.audit)
    if results.external:
        shift = results.external.shift
        prevalence = [
            results.synopsis.positive / results.synopsis.subjects,
            float(results.external.predictions.labels.mean()),
        ]
        summary["shift"] = {"median": shift.median, "by_chance": shift.by_chance, "prevalence": prevalence}
    return summary


def _gain(gain: Estimate) -> Document:
    return {"difference": gain.value, "interval": gain[1:]}


def audit_document(audit: Audit) -> Document:
    return {
        "permutation_p": audit.chance.p_value,
        "added_value_p": audit.added_value.p_value,
        "fold_stability": audit.fold_stability,
        "bootstrap_stability": audit.bootstrap_stability,
        "fold_auroc": audit.chance.score,
        "added_value": audit.added_value.score,
        "permutations": len(audit.chance.null_scores),
        "added_value_permutations": len(audit.added_value.null_scores),
        "stability_bootstraps": audit.stability_bootstraps,
        "candidates": list(audit.candidates),
    }


def _difference(results: Results, role: str) -> Document:
    """C minus A on one split's rows. The bootstrap is paired, and stratified by outcome."""
    split = results.splits[role]
    comparison = results.comparisons[role]
    rows = stratified_resamples(split.labels, results.synopsis.bootstraps, results.synopsis.seed)
    resampled = auroc(split.labels, split.by_view[C][rows]) - auroc(split.labels, split.by_view[A][rows])
    return {
        "difference": comparison.gain.value,
        "standard_error": comparison.standard_error,
        "interval": comparison.gain[1:],
        "delong": comparison.delong and comparison.delong[1:],
        "bootstrap": percentile_interval(resampled),
    }


def _precision(results: Results) -> Document:
    """What this many subjects could have shown. A standard error of zero says nothing about that."""
    role = "external" if results.external else "internal"
    labels = results.splits[role].labels
    comparison = results.comparisons[role]
    error = comparison.standard_error if comparison.delong else None
    precision: Document = {"subjects": len(labels), "chance_auroc": chance_auroc(labels)}
    precision["detectable_gain"] = error and POWER_80 * error
    if results.external and error:
        needed = subjects_needed(len(labels), error, WORTHWHILE_GAIN)
        precision["subjects_for_gain"] = {"gain": WORTHWHILE_GAIN, "subjects": needed}
        if comparison.gain.value >= 0.01:
            precision["subjects_for_observed_gain"] = subjects_needed(len(labels), error, comparison.gain.value)
    return precision
