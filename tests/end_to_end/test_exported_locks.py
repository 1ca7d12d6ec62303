"""`export`, and `validate` and `predict` from its file."""

import base64
import io
import json
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from cohortlock.schema import digest

from lab import KILL, Lab, command


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """With two exported locks, the first of which then has its look. Two of its subjects are one person."""
    lab = Lab(tmp_path_factory.mktemp("home"))
    rng = np.random.default_rng(0)
    lab.samples["age"] = rng.normal(55, 9, len(lab.samples)).round(6)
    lab.counts.iloc[1] = lab.counts.iloc[0] + 1
    lab.study["clinical"].append("age")
    lab.save()
    lab.first, lab.other = lab.folder / "first.json", lab.folder / "other.json"
    lab("export", f"run_id={lab.lock('classifier=diagonal_lda')}", f"out={lab.other}")
    lab("run")
    lab("export", f"out={lab.first}")
    lab("final")
    return lab


@pytest.fixture
def theirs(home, tmp_path):
    return home.collaborator(tmp_path / "theirs")


def external_rows(lab):
    return lab.predictions.query("split == 'external'").reset_index(drop=True)


def test_validate_gives_what_final_gives_with_no_store(home, theirs):
    said = theirs("validate", home.first)
    for key in ("metrics", "intervals", "difference"):
        assert theirs.summary[key] == {"external": home.summary[key]["external"]}
    assert [theirs.summary[key] for key in ("verdict", "shift")] == [home.summary[key] for key in ("verdict", "shift")]
    assert theirs.predictions.equals(external_rows(home))
    page = (theirs.outputs / "report.html").read_text()
    for warning in ("Near-duplicate samples", "nothing checked that none is here", "diagonal_lda"):
        assert warning in said
        assert warning in page
    assert not (theirs.folder / "mlflow.db").exists()


def test_validate_has_one_look_and_a_check(home, theirs):
    theirs.samples["age"] *= 12
    theirs.save()
    assert "units:age" in theirs("validate", home.first, fails=True)
    assert (len(theirs.looks), len(theirs.checks)) == (0, 1)
    theirs.samples["age"] /= 12
    theirs.save()
    assert "was mended" in theirs("validate", home.first)
    first = theirs.summary
    assert "a reproduction" in theirs("validate", home.first)
    assert "already scored, with another lock" in theirs("validate", home.other, fails=True)
    assert "POST HOC" in theirs("validate", home.other, "post_hoc=true")
    assert (theirs.summary, len(theirs.looks)) == (first, 2)


def test_the_ledger_at_home_knows_the_lock_in_its_file(home, tmp_path):
    lab = home.moved_to(tmp_path / "copy")
    del lab.study["cohorts"]
    lab.save()
    assert "a reproduction" in lab("validate", home.first, "study.samples.keep.cohort=Cohort 2")
    assert "already scored" in lab("validate", home.other, "study.samples.keep.cohort=Cohort 2", fails=True)
    home("export", f"out={tmp_path / 'late.json'}")
    assert "has also looked at Cohort 2" in home.collaborator(tmp_path / "theirs")("validate", tmp_path / "late.json")


def test_validate_refuses_what_cannot_be_meant(home, theirs):
    swapped = ["study.outcome.positive=None", "study.outcome.negative=Good"]
    assert "on the other side" in theirs("validate", home.first, *swapped, fails=True)
    assert "`cohorts` or `external`" in home("validate", home.first, fails=True)
    ours = home.samples["cohort"] == "Cohort 1"
    theirs.samples, theirs.counts = home.samples[ours], home.counts[ours]
    theirs.save()
    assert "own development cohort" in theirs("validate", home.first, fails=True)
    assert not theirs.looks


def test_another_laboratorys_words_and_ids_give_the_same_scores(home, theirs):
    theirs.samples = theirs.samples.rename(columns={"age": "years", "eular response": "y"}).replace({"Good": "R"})
    pd.DataFrame({"ours": theirs.counts.columns, "theirs": theirs.counts.columns + "x", "": ""}).to_csv(
        theirs.folder / "ids.csv"
    )
    theirs.counts = theirs.counts.add_suffix("x")
    theirs.study["outcome"] = {"column": "y", "positive": "R", "negative": "None"}
    theirs.study["clinical"] = [{"name": "age", "column": "years"}]
    theirs.save()
    assert "id_map=" in theirs("validate", home.first, fails=True)
    id_map = f"id_map={theirs.folder / 'ids.csv'}"
    assert "Here that is 'y'" in theirs("validate", home.first, id_map)
    assert theirs.predictions.equals(external_rows(home))
    out = theirs.folder / "scores.csv"
    theirs("predict", home.first, theirs.folder / "samples.csv", theirs.folder / "counts.tsv", id_map, f"out={out}")
    expected = theirs.predictions.pivot(index="sample_title", columns="model", values="predicted_probability")
    assert np.array_equal(pd.read_csv(out, index_col=0).loc[expected.index, expected.columns], expected)


def test_predict_needs_only_the_file_and_the_look_hears_of_it(home, theirs):
    files = [f"samples={theirs.folder / 'samples.csv'}", f"omics={theirs.folder / 'counts.tsv'}"]
    said = command("predict", home.first, *files, f"workdir={theirs.folder}")
    scores = pd.read_csv(io.StringIO(said[said.index("sample_title,") : said.index("Scored")]), index_col=0)
    expected = external_rows(home).query("model == 'combined'").set_index("sample_title")["predicted_probability"]
    assert np.array_equal(scores["combined"][expected.index], expected)
    assert "`predict` scored these external samples" in theirs("validate", home.other, fails=True)


def numbers_in(value):
    """Every list of numbers in a document, and every lone one as a list."""
    if isinstance(value, dict) and "base64" in value:
        yield np.frombuffer(base64.b64decode(value["base64"]), {"f": "<f8", "i": "<i8"}[value["array"]]).reshape(
            value["shape"]
        )
    elif isinstance(value, list) and all(isinstance(item, int | float) for item in value):
        yield np.array(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(item)
    elif isinstance(value, float):
        yield np.array([value])


def test_the_file_holds_nothing_of_any_one_subject(home):
    text = home.first.read_text()
    assert len(text) < 60_000
    assert not [name for name in {*home.samples.index, *home.samples["subject id"]} if str(name) in text]
    assert str(home.folder) not in text
    arrays = list(numbers_in(json.loads(text)))
    data = home.cohort().data
    assert not [array.shape for array in arrays if any(size and size % len(data.values) == 0 for size in array.shape)]
    held = np.concatenate([array.ravel() for array in arrays])
    log_cpm = np.log2(data.values / data.values.sum(axis=1, keepdims=True) * 1e6 + 0.25)
    own = {
        "age": data.covariates["age"],
        "counts": data.values[data.values > len(data.features)],
        "library": data.values.sum(axis=1),
        "log CPM": log_cpm[data.values > 0],
        "prediction": home.predictions["predicted_probability"].to_numpy(),
    }
    assert not [name for name, values in own.items() if np.isin(values.round(7), held.round(7)).any()]


def test_the_file_is_the_same_size_for_a_larger_cohort(tmp_path):
    sizes = []
    for subjects in (15, 60):
        lab = Lab(tmp_path / str(subjects), development=(subjects, subjects))
        lab.study["omics"]["scale"] = "continuous"
        lab.counts = np.log2(lab.counts + 1 + np.random.default_rng(0).random(lab.counts.shape))
        lab.save()
        lab.lock()
        lab("export", f"out={lab.folder / 'lock.json'}")
        sizes.append([array.shape for array in numbers_in(json.loads((lab.folder / "lock.json").read_text()))])
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (["classifier=svc"], "keeps its training subjects' own values"),
        (["classifier=average"], "keeps its training subjects' own values"),
        (["normalisation=tmm"], "one subject's counts"),
        (["classifier=random_forest", "classifier.min_leaf=1", "classifier.trees=2"], "single subjects"),
    ],
)
def test_a_model_that_keeps_subjects_is_not_exported(home, tmp_path, step, reason):
    lab = home.moved_to(tmp_path / "copy")
    lab.lock(*step)
    assert reason in lab("export", f"out={tmp_path / 'lock.json'}", fails=True)
    assert not (tmp_path / "lock.json").exists()


def test_boosted_trees_leave_without_their_columns_extremes(home, theirs, tmp_path):
    lab = home.moved_to(tmp_path / "copy")
    (lab.folder / "ledger.yaml").unlink()
    lab.lock("classifier=lightgbm")
    lab("export", f"out={tmp_path / 'lock.json'}")
    assert "feature_infos=none none" in (tmp_path / "lock.json").read_text()
    theirs("validate", tmp_path / "lock.json")
    lab("final", "post_hoc=true")
    [summary] = lab.outputs.glob("post_hoc/*/summary.json")
    assert theirs.summary["metrics"]["external"] == json.loads(summary.read_text())["metrics"]["external"]


def test_export_keeps_a_file_that_is_there_and_warns_of_a_category_of_one(lab):
    lab.samples.loc[lab.samples.index[0], "rf status"] = "Borderline"
    lab.save()
    lab.lock()
    assert "exists" in lab("export", f"out={lab.folder / 'study.yaml'}", fails=True)
    assert "Only one development subject has 'rf status: borderline'" in lab("export", f"out={lab.folder / 'l.json'}")


@pytest.mark.parametrize("fault", ["cut", "edited", "foreign class", "newer"])
def test_a_file_that_export_did_not_write_is_refused(home, theirs, fault):
    document = json.loads(home.first.read_text())
    if fault == "foreign class":
        del document["digest"]
        document["fitted"] = {"learned": "Path", "parts": {}}
        document["digest"] = digest(document)
    document |= {"edited": {"run_id": "0"}, "newer": {"format": 99}}.get(fault, {})
    (file := theirs.folder / "lock.json").write_text(json.dumps(document)[: 999 if fault == "cut" else None])
    expected = {"cut": "not a whole lock", "newer": "Upgrade"}.get(fault, "damaged or edited")
    assert expected in theirs("validate", file, fails=True)


@pytest.mark.parametrize(
    ("after", "call", "looks"),
    [("os:fsync", 1, 0), ("cohortlock.seal.ledger:Ledger.append", 1, 1), ("pathlib:Path.rename", 3, 1)],
)
def test_a_killed_validate_loses_nothing(home, theirs, tmp_path, after, call, looks):
    words = theirs.words("validate", home.first)
    done = subprocess.run([sys.executable, "-c", KILL, after, str(call), *words], env={"TMPDIR": str(tmp_path)})
    assert (done.returncode, len(theirs.looks)) == (-signal.SIGKILL, looks)
    theirs("validate", home.first)
    assert len(theirs.looks) == 1
    assert theirs.predictions.equals(external_rows(home))
    assert sorted(path.name for path in theirs.outputs.iterdir()) == [
        *["figures", "report.html", "submission", "summary.json", "tables"]
    ]


def test_of_two_validations_at_once_exactly_one_scores(home, theirs):
    words = [[sys.executable, "-m", "cohortlock", *theirs.words("validate", each)] for each in (home.first, home.other)]
    racers = [subprocess.Popen(each, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) for each in words]
    said = [racer.communicate()[0] for racer in racers]
    assert sorted(racer.returncode for racer in racers) == [0, 1]
    assert sum("Refused" in each for each in said) == len(theirs.looks) == 1
    assert theirs.summary["run_id"] == theirs.looks[0]["run_id"]
