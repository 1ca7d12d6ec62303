"""A drafted setting, and how sure it is."""

import json
from typing import NamedTuple

from cohortlock.readers.study_file import UNCONFIRMED


class Drafted(NamedTuple):
    value: object
    doubt: str = ""  # why the user should confirm it

    def line(self, key: str) -> str:
        comment = f"  # {UNCONFIRMED}: {' '.join(self.doubt.split())}" if self.doubt else ""
        return f"{key}: {as_yaml(self.value)}{comment}"


Keys = dict[str, Drafted]  # of one section of a study file


def as_yaml(value: object) -> str:
    """JSON is YAML too, and quotes whatever a name may hold. Words of our own need no quotes."""
    bare = isinstance(value, Word) or value == UNCONFIRMED
    return str(value) if bare else json.dumps(value, ensure_ascii=False)


class Word(str):
    """One of a setting's fixed choices."""
