"""Hydra's configs, composed once into a protocol and recipes. Nothing in a config is interpolated or called."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cohortlock.core.protocol import Protocol
from cohortlock.core.registry import STEPS, Spec
from cohortlock.errors import CohortlockError, listed
from cohortlock.provenance import PACKAGE
from cohortlock.schema import validated

CHECKOUT = PACKAGE.parents[1]
CONF: Path = CHECKOUT / "conf" if (CHECKOUT / "MLproject").is_file() else PACKAGE / "conf"
RECIPE_KEYS = (*STEPS, "filter", "scaling")


@dataclass(frozen=True)
class Composed:
    settings: Spec  # config.yaml's plain keys
    protocol: Protocol
    primary: Spec
    recipes: tuple[Spec, ...]  # those that were named, or else the protocol's, the primary first
    overridden: frozenset[str]  # the top-level keys that overrides touch


def compose_configs(words: Sequence[str], *, with_challengers: bool) -> Composed:
    try:
        overrides = _parsed(words)
        named = [override for override in overrides if _top_key(override) in RECIPE_KEYS]
        general = [override for override in overrides if _top_key(override) not in RECIPE_KEYS]
        for override in overrides:
            _require_allowed(override)
        with initialize_config_dir(str(CONF), version_base="1.3"):
            root = _composed(general)
            protocol = validated(Protocol, root["protocol"], "The protocol has a wrong setting")
            base = _parsed(protocol.primary)

            def recipe(changes: list[Override]) -> Spec:
                config = _composed(general + _changed(base, changes)) if base or changes else root
                return {key: config.get(key) for key in RECIPE_KEYS} | {"views": protocol.views}

            challengers = protocol.challengers if with_challengers else ()
            variants = _sweep(named) if named else [[], *map(_parsed, challengers)]
            settings = {key: value for key, value in root.items() if key not in (*RECIPE_KEYS, "protocol")}
            return Composed(
                settings, protocol, recipe([]), tuple(map(recipe, variants)), frozenset(map(_top_key, overrides))
            )
    except (HydraException, OmegaConfBaseException) as error:
        raise CohortlockError(_explained(error)) from None


def _parsed(words: Sequence[str]) -> list[Override]:
    return OverridesParser.create().parse_overrides(list(words))


def _top_key(override: Override) -> str:
    return override.key_or_group.partition(".")[0].partition("/")[0]


def _require_allowed(override: Override) -> None:
    if _top_key(override) == "hydra":
        raise CohortlockError(f"{override.input_line!r} is not a setting: Hydra's own are not used.")
    if override.is_sweep_override() and not (_top_key(override) in RECIPE_KEYS and override.is_discrete_sweep()):
        raise CohortlockError(
            f"{override.input_line}: only a list of values for one of {listed(RECIPE_KEYS)} can be swept."
        )


def _composed(overrides: list[Override]) -> Spec:
    config = OmegaConf.to_container(compose("config", [str(override.input_line) for override in overrides]))
    assert isinstance(config, dict)
    return {str(key): value for key, value in config.items()}


def _changed(base: list[Override], changes: list[Override]) -> list[Override]:
    """Choosing a step anew drops the settings that `base` gave the old one."""
    chosen_anew = {change.key_or_group for change in changes} & STEPS.keys()
    return [override for override in base if _top_key(override) not in chosen_anew] + changes


def _sweep(overrides: list[Override]) -> list[list[Override]]:
    """Every combination of the swept values."""
    axes = [
        _parsed([f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()])
        if override.is_sweep_override()
        else [override]
        for override in overrides
    ]
    return [list(combination) for combination in itertools.product(*axes)]


def _explained(error: Exception) -> str:
    if isinstance(error, MissingConfigException) and error.missing_cfg_file and error.options:
        group, _, choice = error.missing_cfg_file.partition("/")
        return f"There is no {group} {choice!r}. Choose from {listed(error.options, 20)}."
    if isinstance(error.__cause__, OmegaConfBaseException) and error.__cause__.full_key:
        key = error.__cause__.full_key
        return f"There is no setting {key!r} here. docs/configuration.md lists the keys of each step."
    return "The overrides cannot be read: " + str(error).partition("\n")[0]
