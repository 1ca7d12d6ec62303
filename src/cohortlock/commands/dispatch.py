"""From a command's words to its jobs, run in turn."""

import importlib
from collections.abc import Sequence

from omegaconf import OmegaConf

from cohortlock.commands.flags import read_flags
from cohortlock.commands.request import Request, parse_requests
from cohortlock.errors import CohortlockError
from cohortlock.schema import as_plain


def dispatch(command: str, arguments: Sequence[str]) -> None:
    flags = read_flags(arguments)
    requests = parse_requests(command, flags)
    if flags.cfg:
        print("---\n".join(text for request in requests for text in _configs(request, flags.package)), end="")
        return
    for request in requests:
        importlib.import_module(f"cohortlock.commands.{command}").main(request)


def _configs(request: Request, package: str | None) -> list[str]:
    """As YAML that `+experiment=` takes: one for each recipe that is named, or else the primary's."""
    configs = request.configs
    settings = {key: getattr(request.options, key) for key in configs.settings}
    texts = []
    for spec in configs.recipes if request.names_recipe else configs.recipes[:1]:
        recipe = {key: value for key, value in spec.items() if key != "views"}
        config = OmegaConf.create({**recipe, "protocol": as_plain(configs.protocol), **settings})
        part = OmegaConf.select(config, package) if package else config
        if not OmegaConf.is_config(part):
            raise CohortlockError(f"--package takes a group, such as protocol or classifier, not {package!r}.")
        texts.append(OmegaConf.to_yaml(part))
    return texts
