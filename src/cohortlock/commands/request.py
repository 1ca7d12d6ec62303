"""What the user asked for, resolved once into frozen settings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from hydra.core.override_parser.types import Quote, QuotedString

from cohortlock.commands.configs import RECIPE_KEYS, Composed, compose_configs
from cohortlock.core.data import Scale
from cohortlock.core.normalisation.ranks import Ranks
from cohortlock.core.protocol import Protocol
from cohortlock.core.recipe import Recipe
from cohortlock.core.registry import AUTO, Spec, build_recipe
from cohortlock.errors import CohortlockError
from cohortlock.schema import validated

CHOOSING = ("run", "audit", "explain", "lock")  # the commands that may develop the protocol's challengers
POSITIONAL = {"verify": ("folder",), "init": ("samples", "omics"), "predict": ("samples", "omics")}
OWN_KEYS = {"verify": ("execute",), "init": ("out",), "predict": ("out",), "ui": ("port",)}
TEXT_KEYS = (
    "study",
    "data_dir",
    "workdir",
    "run_id",
    "scheduler",
    "themes",
    "accept",
    "cohort",
)  # paths suit no grammar
UNSET = ("study=", "run_id=")  # MLproject's empty defaults


@dataclass(frozen=True)
class Options:
    study: str
    data_dir: str | None
    pins: Literal["check", "ignore"]
    workdir: str | None
    run_id: str | None
    open_external: bool
    post_hoc: bool
    n_jobs: int = field(metadata={"ge": -1, "le": 1024})
    scheduler: str | None = None
    themes: str | None = None
    accept: str | None = None
    cohort: str | None = None
    folder: str | None = None
    execute: bool = False
    samples: str | None = None
    omics: str | None = None
    out: str | None = None
    port: int = field(default=5000, metadata={"ge": 1, "le": 65535})

    @property
    def accepted(self) -> tuple[str, ...]:
        return tuple(re.findall(r"[\w:]+", self.accept or ""))


@dataclass(frozen=True)
class Request:
    command: str
    options: Options
    configs: Composed
    study_overrides: dict[str, str]  # each a key of the study file, with its value in YAML
    names_study: bool  # with `study=`, as against only overriding its keys
    words: tuple[str, ...]

    @property
    def protocol(self) -> Protocol:
        return self.configs.protocol

    @property
    def names_protocol(self) -> bool:
        return "protocol" in self.configs.overridden

    @property
    def names_recipe(self) -> bool:
        return not self.configs.overridden.isdisjoint(RECIPE_KEYS)

    def across_scales(self) -> "Request":
        """With ranks for `auto`, since nothing else compares counts with other values."""

        def ranked(spec: Spec) -> Spec:
            return {**spec, "normalisation": Ranks.name} if spec["normalisation"] in AUTO else spec

        recipes = tuple(map(ranked, self.configs.recipes))
        return replace(self, configs=replace(self.configs, primary=ranked(self.configs.primary), recipes=recipes))

    def primary(self, scale: Scale) -> Recipe:
        return build_recipe(self.configs.primary, scale)

    def recipes(self, scale: Scale) -> list[Recipe]:
        return list(dict.fromkeys(build_recipe(spec, scale) for spec in self.configs.recipes))


def parse_request(command: str, arguments: Sequence[str]) -> Request:
    """Paths and the study's keys are text. Every other setting goes to Hydra as it was typed."""
    words = [word for word in _as_settings(arguments) if word not in UNSET]
    positional = list(POSITIONAL.get(command, ()))
    text_keys = (*TEXT_KEYS, *positional, *OWN_KEYS.get(command, ()))
    texts = {}
    study_overrides = {}
    for_hydra = []
    for word in words:
        key, equals, value = word.lstrip("+").partition("=")
        if positional and (not equals or Path(word).exists()):
            texts[positional.pop(0)] = word
        elif not equals:
            raise CohortlockError(f"{word!r} is not a setting of `{command}`. Settings look like study=demo.")
        elif key in text_keys:
            texts[key] = _unquoted(value)
        elif key.startswith("study."):
            study_overrides[key.removeprefix("study.")] = value
        elif key == "selection.file":
            for_hydra.append(f"{key}={QuotedString(_unquoted(value), Quote.single).with_quotes()}")
        else:
            for_hydra.append(word)
    configs = compose_configs(for_hydra, with_challengers=command in CHOOSING)
    options = validated(Options, {**configs.settings, **texts}, "A setting is wrong")
    if options.n_jobs == 0 or any(k < 1 for k in configs.protocol.top_k):
        raise CohortlockError("n_jobs cannot be 0, and each of protocol.top_k must be at least 1.")
    return Request(command, options, configs, study_overrides, "study" in texts, tuple(words))


def _as_settings(arguments: Sequence[str]) -> Iterator[str]:
    """`mlflow run -P key=value` passes a parameter that MLproject does not declare as `--key value`."""
    rest = iter(arguments)
    for word in rest:
        if word.startswith("--"):
            key, equals, value = word.removeprefix("--").partition("=")
            yield f"{key.replace('-', '_')}={value if equals else next(rest, 'true')}"
        else:
            yield word


def _unquoted(value: str) -> str:
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1] if quoted else value
