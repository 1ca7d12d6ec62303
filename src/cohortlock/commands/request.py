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
from cohortlock.core.registry import Spec, build_recipe, follows_scale
from cohortlock.core.thresholds import require_threshold
from cohortlock.errors import CohortlockError
from cohortlock.schema import validated
from cohortlock.seal.look import Permissions
from cohortlock.tracking.launcher import user_path

CHOOSING = ("run", "audit", "explain", "lock")  # the commands that may develop the protocol's challengers
POSITIONAL = {  # where too few are given, the first ones are left out
    "verify": ("folder",),
    "init": ("samples", "omics"),
    "predict": ("lock", "samples", "omics"),
    "validate": ("lock",),
}
OWN_KEYS = {
    "verify": ("execute",),
    "init": ("out",),
    "inspect": ("out",),
    "export": ("out",),
    "predict": ("out", "id_map"),
    "validate": ("id_map",),
    "ui": ("port",),
    "panel": ("sizes",),
    "plan": ("gain", "width", "power", "auroc_a", "auroc_c", "prevalence", "correlation"),
}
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
    lock: str | None = None  # an exported one's file
    id_map: str | None = None
    port: int = field(default=5000, metadata={"ge": 1, "le": 65535})
    sizes: str | None = None
    gain: float | None = field(default=None, metadata={"gt": 0, "lt": 0.5})
    width: float | None = field(default=None, metadata={"gt": 0, "lt": 1})
    power: float = field(default=0.8, metadata={"ge": 0.5, "lt": 1})
    auroc_a: float | None = field(default=None, metadata={"ge": 0.5, "lt": 1})
    auroc_c: float | None = field(default=None, metadata={"gt": 0.5, "lt": 1})
    prevalence: float | None = field(default=None, metadata={"gt": 0, "lt": 1})
    correlation: float | None = field(default=None, metadata={"gt": -1, "lt": 1})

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
    def permissions(self) -> Permissions:
        return Permissions(self.options.post_hoc, self.options.accepted)

    @property
    def names_protocol(self) -> bool:
        return "protocol" in self.configs.overridden

    @property
    def names_recipe(self) -> bool:
        return not self.configs.overridden.isdisjoint(RECIPE_KEYS)

    @property
    def id_map(self) -> Path | None:
        return user_path(self.options.id_map) if self.options.id_map else None

    def new_file(self) -> Path | None:
        """That of `out=`, which must not be there yet."""
        out = user_path(self.options.out) if self.options.out else None
        if out and out.exists():
            raise CohortlockError(f"{out} exists. Name a new file with out=.")
        return out

    def across_scales(self) -> "Request":
        """With ranks for `auto`, since nothing else compares counts with other values."""

        def ranked(spec: Spec) -> Spec:
            return {**spec, "normalisation": Ranks.name} if follows_scale(spec["normalisation"]) else spec

        recipes = tuple(map(ranked, self.configs.recipes))
        return replace(self, configs=replace(self.configs, primary=ranked(self.configs.primary), recipes=recipes))

    def primary(self, scale: Scale) -> Recipe:
        return build_recipe(self.configs.primary, scale)

    def recipes(self, scale: Scale) -> list[Recipe]:
        return list(dict.fromkeys(build_recipe(spec, scale) for spec in self.configs.recipes))


def parse_request(command: str, arguments: Sequence[str]) -> Request:
    """Paths and the study's keys are text. Every other setting goes to Hydra as it was typed."""
    words = [word for word in _as_settings(arguments) if word not in UNSET]
    positional = POSITIONAL.get(command, ())
    unnamed: list[str] = []
    text_keys = (*TEXT_KEYS, *positional, *OWN_KEYS.get(command, ()))
    texts = {}
    study_overrides = {}
    for_hydra = []
    for word in words:
        key, equals, value = word.lstrip("+").partition("=")
        if len(unnamed) < len(positional) and (not equals or Path(word).exists()):
            unnamed.append(word)
        elif command == "init" and not equals:  # the shell has expanded a pattern
            unnamed[-1] += f",{word}"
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
    free = [key for key in positional if key not in texts]
    if len(unnamed) > len(free):
        raise CohortlockError(f"{unnamed[0]!r} is one file too many for `{command}`. See cohortlock {command} --help.")
    texts |= dict(zip(reversed(free), reversed(unnamed), strict=False))
    configs = compose_configs(for_hydra, with_challengers=command in CHOOSING)
    options = validated(Options, {**configs.settings, **texts}, "A setting is wrong")
    if options.n_jobs == 0 or any(k < 1 for k in configs.protocol.top_k):
        raise CohortlockError("n_jobs cannot be 0, and each of protocol.top_k must be at least 1.")
    margin = configs.protocol.margin
    if isinstance(margin, float) and not 0 < margin <= 1:
        raise CohortlockError("protocol.margin is auto, null, or a number above 0 and at most 1.")
    require_threshold(configs.protocol.threshold)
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
