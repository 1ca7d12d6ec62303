"""Hydra's configs, resolved once into frozen settings. Nothing in a config is interpolated or called."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cohortlock.errors import CohortlockError, listed
from cohortlock.model.recipe import Recipe
from cohortlock.model.registry import build_recipe
from cohortlock.schema import validated
from cohortlock.validation.protocol import Protocol

PACKAGE = Path(__file__).resolve().parent
CHECKOUT = PACKAGE.parents[1] if (PACKAGE.parents[1] / "MLproject").is_file() else None
CONF = CHECKOUT / "conf" if CHECKOUT else PACKAGE / "conf"
GROUPS = ("normalisation", "selection", "classifier")
RECIPE_KEYS = (*GROUPS, "filter", "scaling")
CHOOSING = ("run", "audit", "explain", "lock")  # the commands that may develop the protocol's challengers
POSITIONAL = {"verify": ("folder",), "init": ("samples", "omics"), "predict": ("samples", "omics")}
OWN_KEYS = {"verify": ("execute",), "init": ("out",), "predict": ("out",), "ui": ("port",)}
TEXT_KEYS = ("study", "data_dir", "workdir", "run_id", "scheduler", "themes", "accept")  # kept from Hydra's grammar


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
class Config:
    command: str
    options: Options
    protocol: Protocol
    specs: tuple[dict[str, Any], ...]  # the recipes that were named, or else the protocol's, the primary first
    primary: dict[str, Any]
    study_overrides: dict[str, str]
    words: tuple[str, ...]  # as typed

    def typed(self, *keys: str) -> bool:
        return any(_root(word) in keys for word in self.words)

    @property
    def names_study(self) -> bool:
        """With `study=`, as against only overriding its keys."""
        return any(word.lstrip("+").startswith("study=") for word in self.words)

    @property
    def names_recipe(self) -> bool:
        return self.typed(*RECIPE_KEYS)

    def recipes(self, scale: str) -> list[Recipe]:
        return list(dict.fromkeys(build_recipe(spec, scale) for spec in self.specs))


def _root(word: str) -> str:
    return re.split(r"[.=@]", word.lstrip("+~"))[0]


def _layered(*layers: Sequence[str]) -> list[str]:
    """Overrides in order. Choosing a step anew drops the settings that earlier layers gave the old one."""
    merged: list[str] = []
    for layer in layers:
        chosen = {word.partition("=")[0] for word in layer} & set(GROUPS)
        merged = [word for word in merged if _root(word) not in chosen] + list(layer)
    return merged


def _sweep(words: list[str]) -> list[list[str]]:
    """Every combination of the swept values."""
    axes = []
    for word, override in zip(words, OverridesParser.create().parse_overrides(words), strict=True):
        if not override.is_sweep_override():
            axes.append([word])
        elif _root(word) in RECIPE_KEYS and override.is_discrete_sweep():
            axes.append([f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()])
        else:
            raise CohortlockError(f"{word}: only a list of values for one of {listed(RECIPE_KEYS)} can be swept.")
    return [list(combination) for combination in itertools.product(*axes)]


def _split(command: str, words: Sequence[str]) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """Options that are plain text, overrides of the study, and overrides for Hydra."""
    text, study, hydra, positional = {}, {}, [], list(POSITIONAL.get(command, ()))
    own = (*TEXT_KEYS, *positional, *OWN_KEYS.get(command, ()))
    for word in words:
        key, equals, value = word.lstrip("+").partition("=")
        unquoted = re.sub(r"""^(["'])(.*)\1$""", r"\2", value)
        if positional and (not equals or Path(word).exists()):
            text[positional.pop(0)] = word
        elif not equals or _root(word) == "hydra":
            raise CohortlockError(f"{word!r} is not a setting of `{command}`. Settings look like study=demo.")
        elif key in own:
            text[key] = unquoted
        elif key.startswith("study."):
            study[key.removeprefix("study.")] = value
        else:
            hydra.append("{}='{}'".format(key, unquoted.replace("'", r"\'")) if key == "selection.file" else word)
    return text, study, hydra


def load_config(command: str, words: Sequence[str]) -> Config:
    text, study, overrides = _split(command, words)
    composed: dict[tuple[str, ...], Any] = {}

    def resolve(*layers: Sequence[str]) -> dict[str, Any]:
        if (key := tuple(_layered(*layers))) not in composed:
            composed[key] = OmegaConf.to_container(compose("config", list(key)), resolve=False)
        return composed[key]

    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            named = [word for word in overrides if _root(word) in RECIPE_KEYS]
            [general] = _sweep([word for word in overrides if word not in named])
            root = resolve(general)
            protocol = validated(Protocol, root["protocol"], "The protocol has a wrong setting")
            layers = _sweep(named) if named else [(), *(protocol.challengers if command in CHOOSING else ())]
            primary, *specs = (
                {key: resolve(general, protocol.primary, layer).get(key) for key in RECIPE_KEYS}
                | {"views": protocol.views}
                for layer in [(), *layers]
            )
    except (HydraException, OmegaConfBaseException) as error:
        raise CohortlockError(_explain(str(error))) from None
    plain = {key: value for key, value in root.items() if key not in (*RECIPE_KEYS, "protocol")}
    options = validated(Options, plain | text, "A setting is wrong")
    if options.n_jobs == 0 or any(k < 1 for k in protocol.top_k):
        raise CohortlockError("n_jobs cannot be 0, and each of protocol.top_k must be at least 1.")
    return Config(command, options, protocol, tuple(specs), primary, study, tuple(words))


def _explain(message: str) -> str:
    if unknown := re.search(r"Could not override '(.+?)'", message):
        return f"There is no setting {unknown[1]!r} here. docs/configuration.md lists the keys of each step."
    if absent := re.search(r"Could not find '(\w+)/(.*?)'", message):
        choices = sorted(path.stem for path in (CONF / absent[1]).glob("*.yaml"))
        return f"There is no {absent[1]} {absent[2]!r}. Choose from {listed(choices, 20)}."
    return "The overrides cannot be read: " + message.partition("\n")[0]
