"""Study files: YAML in, a validated `Study` out."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

import yaml

from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.containers import has_own_layout
from cohortlock.readers.names import plain
from cohortlock.readers.study import Study
from cohortlock.readers.text import read_text
from cohortlock.schema import validated

LISTS = {"samples": ("files", "first_by", "describe", "missing"), "omics": ("files",)}
UNCONFIRMED = "CONFIRM"


class _TextLoader(yaml.BaseLoader):
    """Every value stays text, so that labels such as `no`, `None` and `007` arrive as they were typed."""

    def construct_scalar(self, node: Any) -> Any:
        return None if not node.style and node.value in ("", "~", "null") else node.value.strip()

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.MarkedYAMLError(problem=f"the key {repeated[0]!r} is given twice", problem_mark=node.start_mark)
        return super().construct_mapping(node, deep)


def parse_yaml(text: str, where: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        raise CohortlockError(f"{where} is not valid YAML: {' '.join(str(error).split())}") from None


def read_study_file(path: Path, overrides: Mapping[str, str]) -> dict[str, Any]:
    """The file's keys in their long form, with overrides such as `outcome.column` applied."""
    if not path.is_file():
        raise CohortlockError(f"There is no study file {path}.")
    keys = parse_yaml(read_text(path).utf8.to_pybytes().decode(), path.name)
    if not isinstance(keys, dict):
        raise CohortlockError(f"{path.name} is not a study file. Draft one with `cohortlock init SAMPLES OMICS`.")
    return overridden(keys, overrides)


def overridden(keys: dict[str, Any], overrides: Mapping[str, str]) -> dict[str, Any]:
    keys = _long_form(keys)
    for dotted, value in overrides.items():
        *parents, last = _path_of(dotted, value)
        node = keys
        try:
            for part in parents:
                node = node[_position(node, part)] if isinstance(node, list) else node.setdefault(part, {})
            node[_position(node, last) if isinstance(node, list) else last] = parse_yaml(value, f"study.{dotted}")
        except (LookupError, ValueError, TypeError, AttributeError):
            raise CohortlockError(f"study.{dotted}={value} does not fit any key of the study.") from None
        keys = _long_form(keys)
    return keys


def _path_of(dotted: str, value: str) -> list[str]:
    """The keys that lead to a setting. Those that name a column may hold dots themselves."""
    if dotted.startswith("external.") and dotted.count(".") > 1:
        section, name, rest = dotted.split(".", 2)
        return [section, name, *_path_of(rest, value)]
    if dotted.startswith("samples.keep."):
        return dotted.split(".", 2)
    section, _, rest = dotted.partition(".")
    if rest and section == "columns":
        return [section, rest]
    if rest and section == "values":
        return [section, rest] if value.lstrip().startswith("{") else [section, *rest.rsplit(".", 1)]
    return dotted.split(".")


def _position(items: list[Any], key: str) -> int:
    return int(key) if key.isdigit() else [item["name"] for item in items].index(key)


def _long_form(keys: dict[str, Any]) -> dict[str, Any]:
    """A single value may stand for a list of one, and a column's name for a covariate."""

    def as_list(value: Any) -> Any:
        return [] if value is None else [value] if isinstance(value, str) else value

    keys = {key: value for key, value in keys.items() if value is not None}
    for section, names in LISTS.items():
        if isinstance(node := keys.get(section), dict):
            node |= {name: as_list(node[name]) for name in names if name in node}
            if isinstance(node.get("keep"), dict):
                node["keep"] = {column: as_list(values) for column, values in node["keep"].items()}
    if isinstance(comparators := keys.get("comparators"), dict):
        for own in (own for own in comparators.values() if isinstance(own, dict)):
            own |= {side: as_list(own[side]) for side in ("up", "down") if side in own}
    if isinstance(clinical := as_list(keys.get("clinical")), list):
        keys["clinical"] = [{"name": item} if isinstance(item, str) else item for item in clinical]
    return keys


def build_study(keys: Mapping[str, Any], where: str) -> Study:
    if open_keys := list(_unconfirmed(keys)):
        raise CohortlockError(f"{where} is still a draft: replace {UNCONFIRMED} under {listed(open_keys)}.")
    if isinstance(external := keys.get("external"), dict):
        keys = {**keys, "external": {name: _inherited(own, keys) for name, own in external.items()}}
    study = validated(Study, keys, f"{where} is not a valid study")
    problems = list(_contradictions(study))
    for name, own in study.external.items():
        problems += [f"under `external.{name}`, {problem}" for problem in _contradictions(study.of_external(name))]
        if own.samples.files == study.samples.files and own.samples.keep == study.samples.keep:
            problems.append(f"`external.{name}` has development's samples. Give it `samples.files` of its own.")
    if len(set(map(plain, study.external_names))) < len(study.external_names):
        problems.append(f"each external cohort needs a name of its own, unlike {listed(study.external_names)}.")
    if problems:
        raise CohortlockError(f"{where} is not a valid study: {problems[0]}")
    return study


def _unconfirmed(keys: Mapping[str, Any], parents: str = "") -> Iterator[str]:
    for key, value in keys.items():
        if isinstance(value, dict) and key not in ("values", "columns"):
            yield from _unconfirmed(value, f"{parents}{key}.")
        elif value == UNCONFIRMED:
            yield f"{parents}{key}"


def _inherited(own: Any, top: Mapping[str, Any]) -> Any:
    """An external cohort's keys, with the top level's for those that it leaves out."""
    if not isinstance(own, dict):
        return own
    own = {key: value for key, value in _long_form(own).items() if key != "clinical" or value}
    merged = {key: top[key] for key in (*LISTS, "columns", "values") if key in top} | own
    for section in LISTS:
        if isinstance(top.get(section), dict) and isinstance(own.get(section), dict):
            merged[section] = top[section] | own[section]
    return merged


def _contradictions(study: Study) -> Iterator[str]:
    for pattern in filter(None, (covariate.match for covariate in study.clinical)):
        try:
            re.compile(pattern)
        except re.error as error:
            yield f"{pattern!r} is not a regular expression ({error})."
    outcome = study.outcome
    columns = [plain(covariate.column or covariate.name) for covariate in study.clinical]
    if plain(outcome.positive) == plain(outcome.negative):
        yield "the positive and negative labels are the same."
    if "" in (outcome.positive, outcome.negative):
        yield "a label is empty."
    if plain(outcome.column) in columns:
        yield f"the outcome {outcome.column!r} cannot be a covariate."
    if len(set(columns)) < len(columns):
        yield f"a covariate is listed twice among {listed(covariate.name for covariate in study.clinical)}."
    if study.cohorts and plain(study.cohorts.development) == plain(study.cohorts.external):
        yield "the development and external cohorts are the same."
    for name, comparator in study.comparators.items():
        if bool(comparator.column) == bool(comparator.up or comparator.down):
            yield f"`comparators.{name}` needs `up` or `down` genes, or else a `column`."
        if plain(comparator.column or "") == plain(outcome.column):
            yield f"the outcome {outcome.column!r} cannot be a comparator."
        if plain(name) in map(plain, ("", "A", "B", "C", *study.views)):
            yield f"the comparator {name!r} needs another name than a view's."
    if study.samples.first_by and not study.samples.subject:
        yield "`samples.first_by` needs `samples.subject`."
    omics = study.omics
    shared = [file for file in omics.files if file in study.samples.files and not has_own_layout(PurePath(file))]
    if omics.layout == "samples_by_features" and shared and omics.sheet == study.samples.sheet and not omics.features:
        yield "the omics file is also the sample table, so `omics.features` must give its first and last feature."
    if len(set(study.views)) < len(study.views) or len(set(study.splits)) < len(study.splits):
        yield "each view and each split needs a name of its own."
    if any(pin.file not in study.files or PurePath(pin.file).name != pin.file for pin in study.pins):
        yield "each pin must name one of the study's files, without a folder."
