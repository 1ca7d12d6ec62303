"""Settings as frozen dataclasses: from plain data with clear errors, and back."""

import dataclasses
import difflib
import hashlib
import json
from functools import cache
from typing import Any, TypeVar, cast

from cohortlock.errors import CohortlockError

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    # Only a wrapped dataclass takes the adapter's configuration.
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, arbitrary_types_allowed=True)
    return TypeAdapter(list[kind], config=config)


def validated(kind: type[T], values: Any, where: str) -> T:
    """Build `kind`, refusing unknown keys and values outside the range in each field's metadata."""
    from pydantic import ValidationError

    try:
        return cast(T, _adapter(cast(Any, kind)).validate_python([values])[0])
    except ValidationError as error:
        problems = "\n".join(f"  {_explain(problem, kind)}" for problem in error.errors())
        raise CohortlockError(f"{where}:\n{problems}") from None


def _explain(problem: Any, kind: Any) -> str:
    path = [str(part) for part in problem["loc"][1:]]
    key = ".".join(path)
    if problem["type"] == "unexpected_keyword_argument":
        close = difflib.get_close_matches(key, [field.name for field in dataclasses.fields(kind)], 1)
        return f"unknown key {key!r}" + (f" (did you mean {close[0]!r}?)" if close else "")
    if problem["type"] == "missing":
        return f"{key} is required"
    message = "should be a set of keys and values" if problem["type"] == "dataclass_type" else problem["msg"]
    return f"{key}: {message}, not {problem['input']!r}".removeprefix(": ")


def as_plain(settings: Any) -> dict[str, Any]:
    """A dataclass as JSON or YAML would hold it, which `validated` turns back."""
    plain: dict[str, Any] = json.loads(json.dumps(dataclasses.asdict(settings)))
    return plain


def digest(value: Any) -> str:
    """A short name for plain data, the same wherever it is computed."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
