"""What the user asked for, resolved once into frozen settings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from hydra.core.override_parser.types import Quote, QuotedString

from cohortlock.commands.configs import RECIPE_KEYS, Composed, compose_configs
from cohortlock.commands.flags import Flags, read_flags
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
CARRIED = ("study", "data_dir", "pins", "workdir")  # from a file into the next command that is suggested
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
        """Of a glob, those that can be built, with the primary first: the alphabet is nobody's choice."""
        built = [self._built(spec, scale) for spec in self.configs.recipes]
        if not any(isinstance(each, Recipe) for each in built):
            raise CohortlockError(str(built[0]))
        recipes = list(dict.fromkeys(each for each in built if isinstance(each, Recipe)))
        return sorted(recipes, key=lambda recipe: recipe != self.primary(scale)) if self.configs.globbed else recipes

    def passed_over(self, scale: Scale) -> list[str]:
        """Why the others of a glob cannot."""
        built = (self._built(spec, scale) for spec in self.configs.recipes)
        return list(dict.fromkeys(each for each in built if isinstance(each, str)))

    def _built(self, spec: Spec, scale: Scale) -> Recipe | str:
        try:
            recipe = build_recipe(spec, scale)
            for _, classifier in recipe.parts if self.configs.globbed else ():
                classifier.require_library()
        except CohortlockError as error:
            if not self.configs.globbed:
                raise
            return " ".join(str(error).split())
        return recipe


def parse_request(command: str, arguments: Sequence[str]) -> Request:
    """Of a single job."""
    [request] = parse_requests(command, read_flags(arguments))
    return request


def parse_requests(command: str, flags: Flags) -> list[Request]:
    """One for each job."""
    words = [word for word in flags.words if word not in UNSET]
    texts, study_overrides, for_hydra = _sorted_words(command, words)
    jobs = compose_configs(for_hydra, flags.config_dir, multirun=flags.multirun, with_challengers=command in CHOOSING)
    typed = {word.lstrip("+").partition("=")[0] for word in words}
    requests = []
    for configs in jobs:
        options = validated(Options, {**configs.settings, **texts}, "A setting is wrong")
        _require_sensible(options, configs.protocol)
        by_files = [key for key in CARRIED if key in configs.overridden - typed]
        carried = dict.fromkeys([*words, *(f"{key}={configs.settings[key]}" for key in by_files)])
        names_study = "study" in texts or "study" in by_files
        requests.append(Request(command, options, configs, study_overrides, names_study, tuple(carried)))
    return requests


def _sorted_words(command: str, words: list[str]) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """Paths and the study's keys are text. Every other setting goes to Hydra as it was typed."""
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
        elif not equals and not word.startswith("~"):
            raise CohortlockError(f"{word!r} is not a setting of `{command}`. Settings look like study=demo.")
        elif key in text_keys and value == "null":
            for_hydra += [f"{key}=null"] * (key in TEXT_KEYS)
        elif key in text_keys:
            texts[key] = _unquoted(value)
        elif key.startswith("study."):
            study_overrides[key.removeprefix("study.")] = value
        elif key == "selection.file":
            files = [_unquoted(value)] if user_path(_unquoted(value)).exists() else _unquoted(value).split(",")
            for_hydra.append(f"{key}={','.join(QuotedString(file, Quote.single).with_quotes() for file in files)}")
        else:
            for_hydra.append(word)
    free = [key for key in positional if key not in texts]
    if len(unnamed) > len(free):
        raise CohortlockError(f"{unnamed[0]!r} is one file too many for `{command}`. See cohortlock {command} --help.")
    return texts | dict(zip(reversed(free), reversed(unnamed), strict=False)), study_overrides, for_hydra


def _require_sensible(options: Options, protocol: Protocol) -> None:
    if options.n_jobs == 0 or any(k < 1 for k in protocol.top_k):
        raise CohortlockError("n_jobs cannot be 0, and each of protocol.top_k must be at least 1.")
    if isinstance(protocol.margin, float) and not 0 < protocol.margin <= 1:
        raise CohortlockError("protocol.margin is auto, null, or a number above 0 and at most 1.")
    require_threshold(protocol.threshold)


def _unquoted(value: str) -> str:
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1] if quoted else value
