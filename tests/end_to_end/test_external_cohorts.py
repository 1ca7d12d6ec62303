"""Cohorts with files of their own."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

from cohortlock.core.metrics.pooled import disagreement, pooled
from cohortlock.core.metrics.score_intervals import Estimate
from cohortlock.readers.feature_names import match_features

from lab import QUICK, Lab, command


def split_up(lab):
    """Cohort 1 stays in the study's files. Returns Cohort 2's baseline samples and counts."""
    theirs = (lab.samples["cohort"] == "Cohort 2") & (lab.samples["visit time"] == "BASELINE")
    samples, counts = lab.samples[theirs], lab.counts[theirs]
    ours = lab.samples["cohort"] == "Cohort 1"
    lab.samples, lab.counts = lab.samples[ours], lab.counts[ours]
    del lab.study["cohorts"]
    lab.save()
    return samples, counts


def declare(lab, name, samples, counts, **keys):
    """In another layout than development's."""
    (lab.folder / name).mkdir(exist_ok=True)
    samples.to_csv(lab.folder / name / "samples.csv", index_label="sample")
    counts.to_csv(lab.folder / name / "omics.csv", index_label="sample")
    omics = {"files": f"{name}/omics.csv", "layout": "samples_by_features"} | keys.pop("omics", {})
    cohort = {"samples": {"files": f"{name}/samples.csv", "id": "sample"}, "omics": omics} | keys
    lab.study.setdefault("external", {})[name] = cohort
    lab.save()


def results_of(lab, name):
    return json.loads((lab.outputs / "cohorts" / name / "summary.json").read_text())


def reproduces(lab, name):
    assert "is valid" in lab("verify", lab.outputs / "cohorts" / name / "submission", f"cohort={name}", "execute=true")
    assert "byte for byte" in lab("reproduce", f"run_id={results_of(lab, name)['run_id']}")


def test_a_cohort_that_comes_later_in_its_own_words_scores_as_a_slice_does(tmp_path):
    whole = Lab(tmp_path / "whole")
    whole.lock()
    whole("final")
    lab = Lab(tmp_path / "apart")
    samples, counts = split_up(lab)
    lock = lab.lock()
    samples = samples.rename(columns={"eular response": "status"}).replace({"Good": "R", "None": "NR"})
    pd.Series(counts.columns + "x", counts.columns).to_csv(lab.folder / "ids.csv", header=False)
    words = {"columns": {"status": "eular response"}, "values": {"eular response": {"R": "Good", "NR": "None"}}}
    declare(lab, "brazil", samples, counts.add_suffix("x"), **words)
    assert "seem to be of different kinds" in lab("final", fails=True)
    declare(lab, "brazil", samples, counts.add_suffix("x"), id_map="ids.csv", **words)
    assert f"Lock:    {lock}" in lab("final")
    assert (lab.outputs / "cohorts/brazil/submission/predictions.csv").read_bytes() == whole.submission[
        "predictions.csv"
    ]
    reproduces(lab, "brazil")


def test_development_uses_the_shared_features_and_each_cohort_has_its_look(lab):
    samples, counts = split_up(lab)
    declare(lab, "north", samples[::2], counts[::2].iloc[:, 10:])
    lock = lab.lock()
    declare(lab, "south", samples[1::2].drop(columns="ccp status"), counts[1::2].iloc[:, :-2])
    assert "Say which external cohort" in lab("final", fails=True)
    said = lab("final", "cohort=north")
    assert "Development uses 290 of its 300 features" in said
    assert json.loads((lab.outputs / "summary/summary.json").read_text())["not_scored"] == ["south"]
    assert "missing:ccp_status" in lab("final", "cohort=south", fails=True)
    said = lab("final", "cohort=south", "accept=missing:ccp_status")
    assert f"Lock:    {lock}" in said
    assert "has also looked at north" in said
    assert [look["cohort"] for look in lab.looks] == ["north", "south"]
    gains = [results_of(lab, name)["difference"]["external"]["difference"] for name in ("north", "south")]
    overview = json.loads((lab.outputs / "summary/summary.json").read_text())
    sizes = [each["positive"] * (1 - each["positive"] / each["subjects"]) for each in overview["cohorts"]]
    assert overview["pooled"]["difference"] == pytest.approx(np.average(gains, weights=sizes))
    assert "CHECK OVERRULED" in (lab.outputs / "summary/report.html").read_text()
    for name in ("north", "south"):
        reproduces(lab, name)
    lab.lock("classifier=svc")
    assert "already scored" in lab("final", "cohort=north", fails=True)


def test_no_external_value_or_label_reaches_the_model(tmp_path):
    models = []
    for seed in range(2):
        lab, rng = Lab(tmp_path / str(seed)), np.random.default_rng(seed)
        samples, counts = split_up(lab)
        samples = samples.assign(**{"eular response": rng.permutation(samples["eular response"])})
        declare(lab, "north", samples, counts.iloc[:, 10:] * rng.integers(0, 5, 290))
        models.append(Path(lab.client.download_artifacts(lab.lock(), "model.json")).read_bytes())
    assert models[0] == models[1]


def test_another_scale_needs_ranks_which_give_the_same_scores_as_counts(tmp_path):
    whole = Lab(tmp_path / "whole")
    whole.lock("normalisation=ranks")
    whole("final")
    lab = Lab(tmp_path / "apart")
    samples, counts = split_up(lab)
    first = lab.lock()
    declare(lab, "arrays", samples, np.log2(counts + 1) - 3, omics={"scale": "continuous"})
    assert "normalisation=ranks" in lab("final", fails=True)
    assert f"before this look: {first[:8]} (capped_cpm / moderated_t / ridge)." in lab("run", "open_external=true")
    assert (lab.outputs / "cohorts/arrays/submission/predictions.csv").read_bytes() == whole.submission[
        "predictions.csv"
    ]
    reproduces(lab, "arrays")


def test_development_samples_under_other_ids_are_refused_and_namesakes_are_not(lab):
    samples, counts = split_up(lab)
    lab.lock()
    ids = dict(zip(samples.index, lab.samples.index, strict=False))
    declare(lab, "north", samples.rename(index=ids), counts.rename(index=ids))
    assert "Nothing in the measurements stops the look" in lab("check")
    counts.iloc[0] = lab.counts.iloc[5] * 2
    declare(lab, "north", samples, counts)
    assert "their measurements" in lab("check", fails=True)


def test_init_drafts_an_external_cohort(lab):
    declare(lab, "north", *split_up(lab))
    del lab.study["external"]
    lab.save()
    study = lab.folder / "study.yaml"
    files = [lab.folder / "north" / name for name in ("samples.csv", "omics.csv")]
    draft = command("init", *files, "cohort=north", f"study={study}")
    study.write_text(study.read_text() + draft)
    assert "External cohort: 29 samples in north" in lab("inspect")


def test_pooling_equals_the_normal_formulas_for_symmetric_intervals():
    gains = [Estimate(value, *stats.norm.interval(0.95, value, error)) for value, error in [(0.3, 0.1), (-0.1, 0.2)]]
    assert pooled(gains, [0.75, 0.25]) == pytest.approx((0.2, *stats.norm.interval(0.95, 0.2, np.hypot(0.075, 0.05))))
    assert disagreement(gains) == pytest.approx(2 * stats.norm.sf(0.4 / np.hypot(0.1, 0.2)))


def test_ensembl_versions_match_unless_they_are_ambiguous():
    theirs = ["ENSG01.4", "ENSG02", "ENSG03.1", "ENSG03.2", "TNF", "IL6.1"]
    ours = ["ENSG01.9", "ENSG02.2", "ENSG03", "TNF", "IL6"]
    assert match_features(theirs, ours, None, "x") == {"ENSG01.4": "ENSG01.9", "ENSG02": "ENSG02.2", "TNF": "TNF"}


@pytest.mark.parametrize(
    ("folder", "development", "scales", "clinical"),
    [
        ("melanoma_anti_pd1", "liu", dict.fromkeys(["gide", "riaz", "hugo"], "continuous"), []),
        ("tb_active_mixed", "london", {"uganda_hiv": "counts"}, []),
        ("tb_progression", "south_africa", {"gambia": "continuous"}, ["age", "sex"]),
    ],
)
def test_real_cohorts_run_from_their_files_as_they_are(shared, tmp_path, folder, development, scales, clinical):
    def files(name, scale):
        omics = {"files": f"{name}_omics.tsv.gz", "layout": "features_by_samples", "scale": scale}
        return {"samples": {"files": f"{name}_samples.csv", "id": "sample"}, "omics": omics}

    study = {"name": "real", "outcome": {"column": "outcome", "positive": 1, "negative": 0}, "clinical": clinical}
    study |= files(development, "continuous") | {"external": {name: files(name, scales[name]) for name in scales}}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    words = [f"study={tmp_path / 'study.yaml'}", f"data_dir={shared / 'data/transfer' / folder}", f"workdir={tmp_path}"]
    command("run", *words, *QUICK, "open_external=true")
    overview = json.loads((tmp_path / "outputs/real/summary/summary.json").read_text())
    assert [each["cohort"] for each in overview["cohorts"]] == list(scales)
    for name in scales:
        assert (tmp_path / "outputs/real/cohorts" / name / "report.html").exists()
    submission = tmp_path / "outputs/real/cohorts" / name / "submission"
    assert "is valid" in command("verify", submission, *words, f"cohort={name}", "execute=true")
