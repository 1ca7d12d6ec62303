"""A user's own protocol, recipe, experiment and step files, laid beside the shipped ones for Hydra to compose."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cohortlock.core.registry import STEPS
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.text import read_text

GLOBAL_GROUPS = ("experiment", "recipe")  # their files may set any key
GROUPS = (*STEPS, "protocol", *GLOBAL_GROUPS)
SUFFIXES = (".yaml", ".yml")


@dataclass
class OwnConfigs:
    """`folder` is a scratch copy of conf/. Nothing else is on Hydra's search path, so every file has been checked."""

    folder: Path
    texts: dict[str, str] = field(default_factory=dict)  # as the user wrote them, by `group/name`
    sweeps: dict[str, list[str]] = field(default_factory=dict)  # the overrides under their `hydra.sweeper.params`

    @classmethod
    def beside(cls, shipped: Path, folder: Path) -> "OwnConfigs":
        shutil.copytree(shipped, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for each in (folder, *(path for path in folder.iterdir() if path.is_dir())):
            each.chmod(0o700)  # an installed package may be read-only
        return cls(folder)

    def add_folder(self, config_dir: Path) -> None:
        files = list(_config_files(config_dir))
        if not files:
            raise CohortlockError(f"{config_dir} has no YAML file in a subfolder named {listed(GROUPS)}.")
        for group, path in files:
            if (self.folder / group / f"{path.stem}.yaml").exists():
                raise CohortlockError(f"{path} has the name of a shipped {group}. Rename it.")
            self._write(group, path.stem, path)

    def add_file(self, group: str, path: Path) -> str:
        """Returns its name as a choice in that group."""
        if not path.is_file():
            raise CohortlockError(f"There is no {group} file {path}.")
        name = "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in path.stem)
        while (
            (self.folder / group / f"{name}.yaml").exists()
            or not name[:1].isalpha()
            or name in ("null", "true", "false")
        ):
            name = f"own_{name}"
        self._write(group, name, path)
        return name

    def _write(self, group: str, name: str, path: Path) -> None:
        text = read_text(path).utf8.to_pybytes().decode()
        keys = _keys_of(text, path)
        self.texts[f"{group}/{name}"] = text
        self.sweeps[f"{group}/{name}"] = _sweep_of(keys.pop("hydra", {}), path)
        if group == "protocol":  # it need state only what differs
            keys = {"defaults": ["default", "_self_"], "name": name} | keys
        elif group in STEPS and self._is_choice(group, keys.get("name")):
            keys = {"defaults": [keys["name"], "_self_"]} | keys
        elif group in GLOBAL_GROUPS:
            keys = self._with_choices(keys)
        (self.folder / group).mkdir(exist_ok=True)
        package = "# @package _global_\n" if group in GLOBAL_GROUPS else ""
        (self.folder / group / f"{name}.yaml").write_text(package + OmegaConf.to_yaml(keys), "utf-8")

    def _with_choices(self, keys: dict[str, Any]) -> dict[str, Any]:
        """`classifier: svc`, or `{name: svc, C: 2}`, stands for Hydra's `override /classifier: svc`."""
        defaults = list(keys.pop("defaults", None) or [])
        for group in (*STEPS, "protocol"):
            if isinstance(keys.get(group), str):
                defaults.append({f"override /{group}": keys.pop(group)})
            elif isinstance(keys.get(group), dict) and self._is_choice(group, keys[group].get("name")):
                defaults.append({f"override /{group}": keys[group]["name"]})
        return {"defaults": defaults} | keys if defaults else keys

    def _is_choice(self, group: str, name: object) -> bool:
        return name in [path.stem for path in (self.folder / group).glob("*.yaml")]


def _config_files(config_dir: Path) -> Iterator[tuple[str, Path]]:
    for group in GROUPS:
        yield from ((group, path) for path in sorted((config_dir / group).glob("*")) if path.suffix in SUFFIXES)


def _keys_of(text: str, path: Path) -> dict[str, Any]:
    try:
        keys = OmegaConf.to_container(OmegaConf.create(text))
    except (yaml.YAMLError, OmegaConfBaseException, AssertionError) as error:
        raise CohortlockError(f"{path.name} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(keys, dict):
        raise CohortlockError(f"{path.name} must hold keys and values.")
    require_plain(str(keys), path.name)
    return {str(key): value for key, value in keys.items()}


def require_plain(text: str, where: str) -> None:
    if "${" in text:
        raise CohortlockError(f"{where} uses ${{...}}. A config holds plain values, so that it is the same anywhere.")


def _sweep_of(hydra: Any, path: Path) -> list[str]:
    sweeper = hydra.get("sweeper", {}) if isinstance(hydra, dict) and hydra.keys() <= {"sweeper", "mode"} else None
    params = sweeper.get("params", {}) if isinstance(sweeper, dict) and sweeper.keys() <= {"params"} else None
    if not isinstance(params, dict):
        raise CohortlockError(f"{path.name}: of Hydra's own settings, only `hydra.sweeper.params` is used.")
    return [f"{key}={values}" for key, values in params.items()]
