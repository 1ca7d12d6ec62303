"""A study's four files, made without a store, and its analysis.py run on its own."""

import os
import sys
from pathlib import Path

import numpy as np

from cohortlock.core.clinical import levels_of
from cohortlock.core.fitted import fit
from cohortlock.core.folds import Folds
from cohortlock.core.pooling import fold_aurocs, out_of_fold
from cohortlock.core.registry import build_recipe
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import Predictions
from cohortlock.publish.prose import Design
from cohortlock.publish.script.assembly import Script
from cohortlock.publish.script.reading_code import reading_code
from cohortlock.publish.submission import Submission
from cohortlock.readers.inputs import Location, open_inputs
from cohortlock.readers.study_file import build_study, read_study_file
from cohortlock.seal.record import Record

from lab import process

PRIMARY = {"normalisation": "auto", "selection": "moderated_t", "classifier": "ridge"}


def reproduced_script(study_file, recipe, **overrides):
    """The text of analysis.py, once it has written the same two files as the package."""
    folder = study_file.parent
    inputs = _inputs(study_file, overrides)
    files = _submission(inputs, Design(recipe, Folds(2, 2))).files()
    script = folder / "reviewer" / "analysis.py"
    script.parent.mkdir(exist_ok=True)
    script.write_text(files["analysis.py"], "utf-8")
    process(sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F", script)
    process(sys.executable, script, "--data", folder)
    for name in ("predictions.csv", "result.md"):
        assert (script.parent / name).read_text("utf-8") == files[name]
    return files["analysis.py"]


def read_by_both(study_file, role="development", **overrides):
    """The cohort, once analysis.py's own reading code has given the same values."""
    inputs = _inputs(study_file, overrides)
    development = inputs.source.cohort("development")
    levels = levels_of(development.data.covariates)
    external = inputs.source.cohort("external", levels) if inputs.study.cohorts else development
    cohort = external if role == "external" else development
    recipe = build_recipe(PRIMARY, inputs.study.omics.scale)
    source = Script(inputs, Design(recipe, Folds()), development, inputs.source, external).source([], "")
    script = {
        "__name__": "analysis",
        "folder": Path(os.path.commonpath([p.parent for p in inputs.source.paths.values()])),
    }
    exec(source, script)
    call = reading_code((inputs.source, inputs.source), development, external)._asdict()[role]
    again = eval(call, script)
    assert (again.ids, again.data.features) == (cohort.ids, cohort.data.features)
    np.testing.assert_equal([again.labels, again.data.values], [cohort.labels, cohort.data.values])
    np.testing.assert_equal(again.data.covariates, cohort.data.covariates)
    return cohort


def _inputs(study_file, overrides):
    study = build_study(read_study_file(study_file, overrides), study_file.name)
    return open_inputs(Location(study, study_file.parent, None, ignore_pins=False), download=False)


def _submission(inputs, design):
    development = inputs.source.cohort("development")
    labels = development.labels
    fitted = fit(design.recipe, development.data, labels)
    external = inputs.source.cohort("external", fitted.levels)
    stacker = Stacker(development.data)
    dealt = design.folds.deal(labels)
    [repeats] = stacker.cross_predict([design.recipe], labels, dealt)
    splits = inputs.study.splits
    return Submission(
        inputs,
        design,
        development,
        inputs.source,
        external,
        Predictions(splits[0], development.ids, labels, out_of_fold(stacker, design.recipe, labels, dealt)),
        {view: fold_aurocs(probability, labels, dealt).mean() for view, probability in repeats.items()},
        Predictions(splits[1], external.ids, external.labels, fitted.predict(external.data)),
        Record(("one",), None, True, 1, 50, False),
        (),
    )
