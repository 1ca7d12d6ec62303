"""What the report says to a reader who is no statistician."""

import re

import numpy as np
import pytest

from cohortlock.explain.cohort_table import characteristics
from cohortlock.publish.figures.style import short
from cohortlock.publish.tuned_on import tuning_caveats

from lab import Lab, source_of


def text_of(lab):
    return (lab.outputs / "report.html").read_text()


def test_the_opening_reads_the_external_numbers(finished):
    opening = text_of(finished).partition("<nav>")[0].partition("<body>")[2]
    areas = {view: own["auroc"] for view, own in finished.summary["metrics"]["external_c2"].items()}
    assert "knew only ccp status, rf status" in opening
    assert f"rightly {areas['combined']:.0%} of the time, and A {areas['serostatus_only']:.0%}" in opening
    assert opening.index("AUROC: the area under") == opening.index("AUROC")


def test_each_section_starts_with_a_sentence_and_each_figure_leads_to_its_files(finished):
    page = text_of(finished)
    sections = re.findall(r'<h2 id="(\w+)">[^<]*</h2>\s*(<p class="lead">[^<]+)?', page)
    assert all(lead for _, lead in sections)
    assert [name for name, _ in sections] == re.findall(r'<a href="#(\w+)">', page)
    numbers = list(map(int, re.findall(r"<strong>Figure (\d+)\.", page)))
    assert numbers == list(range(1, page.count("<figure") + 1))
    files = re.findall(r'href="((?:figures|tables)/[^"]+)"', page)
    assert len(files) >= 2 * len(numbers)
    assert all((finished.outputs / file).exists() for file in files)
    external = finished.predictions.query("split == 'external_c2' and model == 'combined'")
    assert f"a probability of {external['predicted_probability'].mean():.0%} on average" in page
    assert "With only 9 shuffles, neither test can reach" in page


def test_a_worse_model_is_called_worse_and_sites_keep_their_names(tmp_path):
    lab = Lab(tmp_path, signal=1.5)
    outcome, external = lab.samples["eular response"], lab.samples["cohort"] == "Cohort 2"
    lab.samples.loc[external, "eular response"] = outcome[external].map({"Good": "None", "None": "Good"})
    north = (lab.samples["eular response"] == "Good") ^ (np.arange(len(outcome)) % 5 == 0)
    lab.samples["ward"] = np.where(north, "Hospital North", "Hospital South")
    lab.study["clinical"] = ["ward"]
    lab.save()
    lab("run", "open_external=true")
    assert "No. Adding omics made the predictions worse." in text_of(lab)
    assert "adherence" not in text_of(lab).lower()
    figure = (lab.outputs / "figures/dependence.svg").read_text()
    assert ("hospital north" in figure, "hospital south" in figure) == (True, True)


@pytest.mark.parametrize(
    ("name", "shown"),
    [("ENSG00000154451.15|GBP5", "GBP5"), ("Progression to disease (CONV)", "Progression\u2026ase (CONV)")],
)
def test_a_long_name_keeps_what_tells_it_apart(name, shown):
    assert short(name) == shown


def test_a_covariate_of_zeros_and_ones_is_counted():
    table = characteristics({"male": np.array([0.0, 1, 1, 1]), "n": np.array([1e3, 3e3, 4e3, 8e3])}, np.arange(4) % 2)
    assert table["all"].tolist() == ["1 (25.0%)", "3 (75.0%)", "4000 (2940)"]


@pytest.mark.parametrize("name", ["tb", "nafld", "atrpred", "gisby"])
def test_a_study_that_the_defaults_were_tuned_on_says_so(shared, lab, name):
    folder = shared / "data" / name
    [caveat] = tuning_caveats(source_of(folder / "study.yaml").study, folder)
    assert "tuned on" in caveat.text
    assert not tuning_caveats(source_of(lab.folder / "study.yaml").study, lab.folder)
