"""Hydra's flags, and those that `mlflow run` makes of parameters, among a command's words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cohortlock.errors import CohortlockError

SHORT = {"-m": "--multirun", "-r": "--run", "-c": "--cfg", "-p": "--package", "-cd": "--config-dir"}
SHORT |= {"-cn": "--config-name", "-cp": "--config-path"}


@dataclass
class Flags:
    multirun: bool = False
    cfg: bool = False  # print the config, and run nothing
    package: str | None = None  # only this part of it
    config_dir: str | None = None
    words: list[str] = field(default_factory=list)  # all the others


def read_flags(arguments: Sequence[str]) -> Flags:
    flags = Flags()
    rest = iter(arguments)
    for word in rest:
        name, equals, value = word.partition("=")
        name = SHORT.get(name, name)
        if not name.startswith("--"):
            flags.words.append(word)
        elif name in ("--multirun", "--run", "--resolve"):
            flags.multirun |= name == "--multirun"
        else:
            _take(flags, name.removeprefix("--").replace("-", "_"), value if equals else next(rest, "true"))
    return flags


def _take(flags: Flags, key: str, value: str) -> None:
    """`mlflow run -P key=value` passes a parameter that MLproject does not declare as `--key value`."""
    if key == "cfg" and value not in ("job", "all"):
        raise CohortlockError("Write --cfg job. Hydra's own settings are not used.")
    if key == "config_name":
        raise CohortlockError("Name your file with +experiment=FILE. It is laid over the shipped config.")
    if key == "cfg":
        flags.cfg = True
    elif key == "package":
        flags.package = value
    elif key in ("config_dir", "config_path"):
        flags.config_dir = value
    else:
        flags.words.append(f"{key}={value}")
