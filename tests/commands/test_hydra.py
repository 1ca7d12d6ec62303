"""Hydra's flags and a user's own config files."""

import pytest
import yaml

from cohortlock.commands.flags import read_flags
from cohortlock.commands.request import parse_request, parse_requests
from cohortlock.core.registry import recipe_label

from lab import command


def labels(*words):
    return [recipe_label(recipe) for recipe in parse_request("develop", words).recipes("counts")]


def test_cfg_job_prints_a_config_that_runs_as_an_experiment(tmp_path):
    words = ["classifier=svc", "classifier.C=2", "protocol=quick", "selection.k=30"]
    printed = command("develop", *words, f"workdir={tmp_path}", "--cfg", "job")
    assert yaml.safe_load(printed)["classifier"]["C"] == 2
    assert not list(tmp_path.iterdir())
    (tmp_path / "plan.yaml").write_text(printed)
    typed, from_file = parse_request("develop", words), parse_request("develop", [f"+experiment={tmp_path}/plan.yaml"])
    assert (from_file.recipes("counts"), from_file.protocol) == (typed.recipes("counts"), typed.protocol)


def test_a_protocol_file_states_only_what_differs_and_is_logged_whole(lab):
    text = "# As registered.\nn_repeats: 3\n"
    (lab.folder / "my plan.yaml").write_text(text)
    words = [f"study={lab.folder}/study.yaml", f"workdir={lab.folder}", f"protocol={lab.folder}/my plan.yaml"]
    command("develop", *words)
    [run] = lab.runs("develop")
    assert [run.data.params[key] for key in ("protocol", "n_repeats", "n_splits")] == ["my_plan", "3", "5"]
    assert (lab.folder / f"mlruns/trial/{run.info.run_id}/artifacts/configs/protocol/my_plan.yaml").read_text() == text


def test_a_config_dir_holds_an_experiment_with_its_sweep(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/sizes.yaml").write_text(
        "# @package _global_\ndefaults:\n  - override /classifier: svc\n"
        "hydra: {sweeper: {params: {selection.k: '10,20'}}}\n"
    )
    assert labels("--config-dir", str(tmp_path), "+experiment=sizes") == [
        f"capped_cpm / moderated_t(k={k}) / svc" for k in (10, 20)
    ]


def test_ranges_globs_and_several_jobs():
    assert labels("selection.k=range(10,30,10)") == labels("-m", "selection.k=10,20")
    globbed = labels("classifier=glob(*)")
    assert globbed[0] == "capped_cpm / moderated_t / ridge"
    assert {label.rpartition(" / ")[2] for label in globbed} >= {"svc", "lightgbm", "elastic_net"}
    jobs = parse_requests("develop", read_flags(["--multirun", "protocol.seed=1,2"]))
    assert [job.protocol.seed for job in jobs] == [1, 2]


def test_null_is_no_value_and_a_backslash_stays(lab):
    assert "None" not in lab("develop", "data_dir=null")
    printed = command("develop", r"--overrides=data_dir=C:\data\new --cfg job")
    assert yaml.safe_load(printed)["data_dir"] == r"C:\data\new"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data_dir: ${oc.env:HOME}", "plain values"),
        ("classifier: {_target_: builtins.print}", "_target_"),
        ("hydra: {searchpath: [pkg://json]}", "only `hydra.sweeper.params`"),
        ("protocol: {permutation: 5}", "permutation"),
        ("- a list", "keys and values"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_config_calls_nothing_and_reads_no_environment(lab, text, message):
    (lab.folder / "own.yaml").write_text(text)
    assert message in lab("develop", f"+experiment={lab.folder}/own.yaml", fails=True)
