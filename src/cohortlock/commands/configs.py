"""Hydra's configs, composed once into a protocol and recipes. Nothing in a config is interpolated or called."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from hydra import initialize_config_dir
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_loader import ConfigLoader
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, ValueType
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cohortlock.commands.own_configs import GLOBAL_GROUPS, GROUPS, SUFFIXES, OwnConfigs, require_plain
from cohortlock.core.protocol import Protocol
from cohortlock.core.registry import STEPS, Spec
from cohortlock.errors import CohortlockError, listed
from cohortlock.provenance import PACKAGE
from cohortlock.schema import validated
from cohortlock.tracking.launcher import user_path

CHECKOUT = PACKAGE.parents[1]
CONF: Path = CHECKOUT / "conf" if (CHECKOUT / "MLproject").is_file() else PACKAGE / "conf"
RECIPE_KEYS = (*STEPS, "filter", "scaling")


@dataclass(frozen=True)
class Composed:
    settings: Spec  # config.yaml's plain keys
    protocol: Protocol
    primary: Spec
    recipes: tuple[Spec, ...]  # those that were named, or else the protocol's, the primary first
    overridden: frozenset[str]  # the top-level keys that overrides and the user's files touch
    globbed: bool  # then some of the recipes may not suit the data
    own_files: dict[str, str]  # the user's files that were used, by `group/name`


def compose_configs(
    words: Sequence[str], config_dir: str | None, *, multirun: bool, with_challengers: bool
) -> list[Composed]:
    """One for each job. A sweep over recipes is one job, since they share their folds and are compared."""
    try:
        with ExitStack() as stack:
            own = OwnConfigs(CONF)
            if config_dir or any(map(_own_file, words)):
                own = OwnConfigs.beside(CONF, Path(stack.enter_context(tempfile.TemporaryDirectory())))
            if config_dir:
                own.add_folder(user_path(config_dir))
            words = [_as_choice(word, own) for word in words]
            stack.enter_context(initialize_config_dir(str(own.folder), version_base="1.3"))
            composer = _Composer(GlobalHydra.instance().config_loader(), own, with_challengers)
            return composer.jobs(words, multirun=multirun)
    except (HydraException, OmegaConfBaseException) as error:
        raise CohortlockError(_explained(error)) from None


def _own_file(word: str) -> bool:
    key, _, value = word.lstrip("+").partition("=")
    return key in GROUPS and value.strip("'\"").lower().endswith(SUFFIXES)


def _as_choice(word: str, own: OwnConfigs) -> str:
    """A file is named by its place in a group. Experiments and recipes are in no defaults list, so they need a plus."""
    key, _, value = word.lstrip("+").partition("=")
    if _own_file(word):
        paths = [value.strip("'\"")] if user_path(value.strip("'\"")).is_file() else value.split(",")
        value = ",".join(own.add_file(key, user_path(path)) for path in paths)
        word = f"{key}={value}"
    return f"+{key}={value}" if key in GLOBAL_GROUPS else word


@dataclass(frozen=True)
class _Composer:
    loader: ConfigLoader
    own: OwnConfigs
    with_challengers: bool

    def jobs(self, words: Sequence[str], *, multirun: bool) -> list[Composed]:
        overrides = self._parsed(words)
        named = [override for override in overrides if _top_key(override) in RECIPE_KEYS]
        general = [override for override in overrides if _top_key(override) not in RECIPE_KEYS]
        if not multirun and (swept := [override.input_line for override in general if override.is_sweep_override()]):
            raise CohortlockError(
                f"{swept[0]}: only {listed(RECIPE_KEYS)} can be swept in one job. For several, add -m."
            )
        return [job for each in self._sweep(general) for job in self._with_own_sweeps(each, named)]

    def _with_own_sweeps(self, general: list[Override], named: list[Override]) -> list[Composed]:
        """The command line wins over a file's sweep."""
        typed = {override.key_or_group for override in general + named}
        words = (
            [word for name in self._composed(general)[1] for word in self.own.sweeps[name]] if self.own.texts else []
        )
        swept = [override for override in self._parsed(words) if override.key_or_group not in typed]
        named = named + [override for override in swept if _top_key(override) in RECIPE_KEYS]
        others = [override for override in swept if _top_key(override) not in RECIPE_KEYS]
        return [self._job(general + each, named) for each in self._sweep(others)]

    def _job(self, general: list[Override], named: list[Override]) -> Composed:
        root, used = self._composed(general)
        protocol = validated(Protocol, root["protocol"], "The protocol has a wrong setting")
        without_files = [override for override in general if _top_key(override) not in GLOBAL_GROUPS]
        plain = self._composed(without_files)[0] if without_files != general else root
        by_files = {key for key in root if root[key] != plain.get(key)}
        base = self._parsed(protocol.primary)

        def recipe(start: list[Override], changes: list[Override], config: Spec) -> Spec:
            if changes:
                config, more = self._composed(start + changes)
                used.update(more)
            return {key: config.get(key) for key in RECIPE_KEYS} | {"views": protocol.views}

        primary = recipe(without_files, base, plain)
        base = [override for override in base if _top_key(override) not in by_files]
        if named or not by_files.isdisjoint(RECIPE_KEYS):
            variants = self._sweep(named)
        else:
            variants = [[], *map(self._parsed, protocol.challengers if self.with_challengers else ())]
        recipes = tuple(recipe(general, _changed(base, changes), root) for changes in variants)
        return Composed(
            {key: value for key, value in root.items() if key not in (*RECIPE_KEYS, "protocol")},
            protocol,
            primary,
            recipes,
            frozenset(map(_top_key, general + named)) | by_files,
            any(override.value_type == ValueType.GLOB_CHOICE_SWEEP for override in named),
            {name: self.own.texts[name] for name in sorted(used)},
        )

    def _parsed(self, words: Sequence[str]) -> list[Override]:
        overrides = OverridesParser.create(self.loader).parse_overrides(list(words)) if words else []
        for override in overrides:
            require_plain(str(override.input_line), repr(override.input_line))
            if _top_key(override) == "hydra" or override.package:
                raise CohortlockError(f"{override.input_line!r} is not a setting: Hydra's own are not used.")
        return overrides

    def _sweep(self, overrides: list[Override]) -> list[list[Override]]:
        """Every combination of the swept values."""
        if not any(override.is_sweep_override() for override in overrides):
            return [overrides]
        [combinations] = BasicSweeper.split_arguments(overrides, None)
        return [self._parsed(words) for words in combinations]

    def _composed(self, overrides: list[Override]) -> tuple[Spec, set[str]]:
        """With the names of the user's files among its choices."""
        words = [str(override.input_line) for override in overrides]
        config = OmegaConf.to_container(self.loader.load_configuration("config", words, RunMode.RUN, from_shell=False))
        assert isinstance(config, dict)
        choices = {f"{group}/{name}" for group, name in config.pop("hydra")["runtime"]["choices"].items()}
        return {str(key): value for key, value in config.items()}, choices & self.own.texts.keys()


def _top_key(override: Override) -> str:
    return override.key_or_group.partition(".")[0].partition("/")[0]


def _changed(base: list[Override], changes: list[Override]) -> list[Override]:
    """Choosing a step anew drops the settings that `base` gave the old one."""
    chosen_anew = {change.key_or_group for change in changes} & STEPS.keys()
    return [override for override in base if _top_key(override) not in chosen_anew] + changes


def _explained(error: Exception) -> str:
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, choice = error.missing_cfg_file.partition("/")
        choose = f"Choose from {listed(error.options, 20)}, or name" if error.options else "Name"
        return f"There is no {group} {choice!r}. {choose} a YAML file, or a folder of them with --config-dir."
    if isinstance(error.__cause__, OmegaConfBaseException) and error.__cause__.full_key:
        key = error.__cause__.full_key
        return f"There is no setting {key!r} here. docs/configuration.md lists the keys of each step."
    return "The overrides cannot be read: " + str(error).partition("\n")[0]
