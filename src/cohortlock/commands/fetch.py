"""`fetch`: download a study's pinned files, and check their hashes."""

from cohortlock.commands.project import inputs_of, locate
from cohortlock.commands.request import Request
from cohortlock.tracking.workspace import Workspace


def main(request: Request) -> None:
    inputs = inputs_of(request, locate(request, Workspace.find(request.options.workdir)))
    for file, sha256 in inputs.hashes.items():
        print(f"{sha256}  {inputs.source.paths[file]}")
    if inputs.study.pins:
        print("These files differ from the pins." if inputs.unpinned else "All match their pins.")
