"""The four files."""

import platform
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cohortlock.caveats import Caveat
from cohortlock.core.views import Predictions, View
from cohortlock.publish.predictions import predictions_csv
from cohortlock.publish.prose import Design, marks
from cohortlock.publish.result_numbers import result_numbers
from cohortlock.publish.result_template import result_template
from cohortlock.publish.script.assembly import Script
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.inputs import Inputs
from cohortlock.readers.source import Source
from cohortlock.seal.record import Record

FILES = ("predictions.csv", "result.md", "analysis.py", "environment.txt")
DISTRIBUTIONS = {"sklearn": ["scikit-learn"], "xgboost": ["xgboost", "xgboost-cpu"]}


@dataclass(frozen=True, eq=False)
class Submission:
    inputs: Inputs
    design: Design
    development: Cohort
    external_source: Source
    external: Cohort
    internal_predictions: Predictions
    fold_auroc: dict[View, float]
    external_predictions: Predictions
    record: Record
    caveats: tuple[Caveat, ...]

    def files(self) -> dict[str, str]:
        study = self.inputs.study
        script = Script(self.inputs, self.design, self.development, self.external_source, self.external)
        names = [name for library in script.libraries() for name in DISTRIBUTIONS.get(library, [library])]
        direct = sorted(canonicalize_name(name) for name in names if any(metadata.distributions(name=name)))
        versions = _with_requirements(direct)
        python = f"Python {platform.python_version()}"
        software = ", ".join([python, *(f"{name} {versions[name]}" for name in direct)])
        template = result_template(study, self.design, self.record, self.caveats, software)
        numbers = result_numbers(self.internal_predictions, self.fold_auroc, self.external_predictions)
        warnings = marks(study, self.record)
        pins = [f"# {line}" for line in (python, *warnings)] + [
            f"{name}=={versions[name]}" for name in sorted(versions)
        ]
        texts = [
            predictions_csv(study.view_names, self.internal_predictions, self.external_predictions),
            template.format_map(numbers),
            script.source(warnings, template),
            "\n".join(pins) + "\n",
        ]
        return dict(zip(FILES, texts, strict=True))


def _with_requirements(names: Iterable[str]) -> dict[str, str]:
    """The installed versions of these distributions and of all that they require."""
    versions: dict[str, str] = {}
    queue = list(names)
    while queue:
        name = canonicalize_name(queue.pop())
        if name not in versions:
            versions[name] = metadata.version(name)
            needs = map(Requirement, metadata.requires(name) or [])
            queue += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return versions
