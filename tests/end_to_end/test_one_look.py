"""One look at the external cohort."""

import shutil
import signal
import subprocess
import sys

import pytest

from lab import FOUR, KILL, Lab, command, commit, copy_checkout, process


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("locked"))
    lab.first, lab.other = lab.lock(), lab.lock("classifier=svc")
    return lab


@pytest.fixture(scope="module")
def looked(locked, tmp_path_factory):
    lab = locked.moved_to(tmp_path_factory.mktemp("looked") / "work")
    lab("final", f"run_id={locked.first}")
    return lab


def rename(lab):
    lab.samples = lab.samples.rename(columns={"eular response": "y"}).replace({"Good": "yes", "None": "no"})
    lab.study |= {"name": "another", "outcome": {"column": "y", "positive": "no", "negative": "yes"}}


def forget_runs(lab):
    shutil.rmtree(lab.folder / "mlruns")
    moved = lab.folder.rename(lab.folder.with_name("anew"))  # this process keeps its connection to the old path
    lab.folder = moved
    (moved / "mlflow.db").unlink()


def resave(lab):
    lab.samples, lab.counts = (frame[::-1].rename(index="x{}".format) for frame in (lab.samples, lab.counts))
    lab.counts = lab.counts.iloc[:, ::-1].astype(float).rename(columns="ENSG{}".format)


def drop_sample(lab):
    lab.samples = lab.samples.drop("C2-40-BL")


def drop_largest_gene(lab):
    lab.counts = lab.counts.drop(columns=lab.counts.sum().idxmax())


def swap_cohorts(lab):
    lab.study["cohorts"] |= {"development": "Cohort 2", "external": "Cohort 1"}


def call_it_simulated(lab):
    lab.study["simulated"] = True


@pytest.mark.parametrize(
    "dodge", [rename, forget_runs, resave, drop_sample, drop_largest_gene, swap_cohorts, call_it_simulated]
)
def test_a_second_look_is_refused(looked, tmp_path, dodge):
    lab = looked.moved_to(tmp_path / "work")
    dodge(lab)
    lab.save()
    lab.lock("selection=pca")
    said = lab("final", fails=True)
    assert "Refused" in said
    assert looked.summary["run_id"] in said
    assert (lab.looks, lab.submission, lab.summary) == (looked.looks, looked.submission, looked.summary)


def test_the_same_lock_on_changed_external_data_is_refused(looked, locked, tmp_path):
    lab = looked.moved_to(tmp_path / "work")
    drop_sample(lab)
    lab.save()
    assert "external data have changed" in lab("final", f"run_id={locked.first}", fails=True)


def test_another_outcome_is_allowed_and_disclosed(looked, tmp_path):
    lab = looked.moved_to(tmp_path / "work")
    lab.study |= {"outcome": {"column": "rf status", "positive": "Positive", "negative": "Negative"}, "clinical": []}
    lab.save()
    lab("run", "open_external=true")
    [result] = lab.outputs.glob("outcomes/*/submission/result.md")
    assert "Earlier looks for other outcomes: 1" in result.read_text()
    assert (lab.submission, lab.summary) == (looked.submission, looked.summary)  # S8


def test_post_hoc_is_recorded_and_said_everywhere(looked, locked, tmp_path):
    lab = looked.moved_to(tmp_path / "work")
    before = (lab.folder / "ledger.yaml").read_bytes()
    lab("final", f"run_id={locked.other}", "post_hoc=true")
    assert (lab.folder / "ledger.yaml").read_bytes().startswith(before)
    assert [look["look"] for look in lab.looks] == ["first", "post hoc"]
    assert (lab.submission, lab.summary) == (looked.submission, looked.summary)
    folder = lab.outputs / "post_hoc" / lab.looks[1]["run_id"]
    for file in (
        "submission/result.md",
        "submission/analysis.py",
        "report.html",
        "summary.json",
        "figures/roc.svg",
        "tables/roc.csv",
    ):
        assert "POST HOC" in (folder / file).read_text()
    for file in ("submission/result.md", "report.html"):
        assert "sample was used in any model development" not in (folder / file).read_text()
    assert "no external sample was used" in command("verify", folder / "submission", fails=True)
    lab("final", f"run_id={locked.first}")
    assert lab.submission == looked.submission


def test_running_twice_is_one_look_and_the_same_bytes(lab):
    lab("run", "open_external=true")
    first = lab.submission
    (lab.outputs / "submission" / "my notes.txt").write_bytes(b"mine")
    lab("develop", "classifier=svc")
    assert "a reproduction" in lab("run", "open_external=true")
    assert lab.submission == first | {"my notes.txt": b"mine"}
    assert len(lab.looks) == 1


def test_no_other_command_spends_the_look(locked, tmp_path):
    lab = locked.moved_to(tmp_path / "work")
    for name in ("compare", "explain", "inspect", "fetch"):
        lab(name, "open_external=true")
    assert not lab.looks
    assert not lab.runs("final")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lab: lab.samples.update({"eular response": {"C2-40-BL": "Moderate"}}), "neither"),
        (lambda lab: lab.samples.update({"subject id": {"C2-40-BL": "C1-1"}}), "share a subject"),
        (lambda lab: lab.counts.update(lab.counts.loc[["C1-1-BL"]].set_axis(["C2-40-BL"])), "their measurements"),
        (
            lambda lab: lab.samples.update(lab.samples[34:63].replace({"Positive": "POS", "Negative": "NEG"})),
            "study.values.ccp status={neg: MEANING, pos: MEANING}",
        ),
        (lambda lab: lab.counts.update(lab.counts.loc[["C1-1-BL"]] + 1), "no lock for these development data"),
    ],
)
def test_an_input_error_does_not_spend_the_look(locked, tmp_path, spoil, message):
    lab = locked.moved_to(tmp_path / "work")
    spoil(lab)
    lab.save()
    assert message in lab("final", fails=True)
    assert not lab.looks
    assert not lab.runs("final")


def test_final_never_scores_another_recipe_than_the_one_named(locked, tmp_path):
    lab = locked.moved_to(tmp_path / "work")
    assert "not locked" in lab("final", "classifier=lightgbm", fails=True)
    assert not lab.looks
    lab("final", "classifier=ridge")
    assert lab.looks[0]["lock_run_id"] == locked.first


def test_a_category_seen_only_externally_is_noted(locked, tmp_path):
    lab = locked.moved_to(tmp_path / "work")
    lab.samples.loc["C2-40-BL", "rf status"] = "Borderline"
    lab.save()
    assert "'borderline'" in lab("final")
    assert len(lab.predictions) == 189


def test_a_damaged_ledger_stops_final(looked, locked, tmp_path):
    lab = looked.moved_to(tmp_path / "work")
    (lab.folder / "ledger.yaml").write_bytes((looked.folder / "ledger.yaml").read_bytes()[:900])
    assert "damaged" in lab("final", f"run_id={locked.other}", fails=True)


def test_of_two_finals_at_once_exactly_one_scores(locked, tmp_path):
    lab = locked.moved_to(tmp_path / "work")
    words = [
        [sys.executable, "-m", "cohortlock", *lab.words("final", f"run_id={each}")]
        for each in (locked.first, locked.other)
    ]
    racers = [subprocess.Popen(each, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) for each in words]
    said = [racer.communicate()[0] for racer in racers]
    assert sorted(racer.returncode for racer in racers) == [0, 1]
    assert sum("Refused" in each for each in said) == len(lab.looks) == len(lab.runs("final")) == 1


def test_after_a_code_change_the_refusal_names_the_commit(lab, tmp_path_factory):
    checkout = copy_checkout(tmp_path_factory.mktemp("checkout"))
    first, run = commit(checkout), [sys.executable, checkout / "src/run.py"]
    process(*run, *lab.words("run", "open_external=true"))
    recipe = checkout / "src/cohortlock/core/clinical.py"
    recipe.write_text(recipe.read_text().replace("Ridge(C=2.0", "Ridge(C=1.0"))
    assert f"made with commit {first}." in process(*run, *lab.words("final"), fails=True)
    assert f"commit {first} reproduces it" in process(*run, *lab.words("run", "open_external=true"), fails=True)
    said = process(*run, *lab.words("reproduce", f"run_id={lab.summary['run_id']}"), fails=True)
    assert "The code has changed in 'core/clinical.py'" in said


@pytest.mark.parametrize(
    ("name", "after", "call", "looks"),
    [
        ("lock", "mlflow:MlflowClient.create_run", 1, 0),
        ("lock", "mlflow:MlflowClient.finalize_logged_model", 2, 0),
        ("lock", "cohortlock.tracking.store:Store.log_metrics", 1, 0),
        ("final", "cohortlock.commands.final:take_look", 1, 0),
        ("final", "os:fsync", 1, 0),
        ("final", "cohortlock.seal.ledger:Ledger.append", 1, 1),
        ("final", "cohortlock.commands.final:write_report", 1, 1),
        ("final", "pathlib:Path.rename", 3, 1),
        ("final", "cohortlock.commands.destination:move_into", 1, 1),
    ],
)
def test_a_killed_command_leaves_nothing_partial_and_then_completes(locked, looked, tmp_path, name, after, call, looks):
    lab, more = locked.moved_to(tmp_path / "work"), [f"run_id={locked.first}"] * (name == "final")
    done = subprocess.run(
        [sys.executable, "-c", KILL, after, str(call), *lab.words(name, *more)], env={"TMPDIR": str(tmp_path)}
    )
    assert done.returncode == -signal.SIGKILL
    assert sum(run.info.status == "FINISHED" for run in lab.runs(name)) == (2 if name == "lock" else 0)
    assert len(lab.looks) == looks
    assert not (lab.outputs / "submission").exists() or sorted(lab.submission) == FOUR
    lab(name, *more)
    if name == "final":
        assert (len(lab.looks), lab.submission) == (1, looked.submission)
        assert sorted(path.name for path in lab.outputs.iterdir()) == sorted(
            path.name for path in looked.outputs.iterdir()
        )
