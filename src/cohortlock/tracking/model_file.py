"""model.json: a recipe and what it learned, as settings, arrays and the boosters' text. None of it is code."""

import base64
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohortlock.core.fitted import Fitted
from cohortlock.core.recipe import Recipe
from cohortlock.core.registry import recipe_spec
from cohortlock.core.step import Learned
from cohortlock.core.views import View
from cohortlock.formats import FORMAT, Document, require_known

DTYPES = {"f": "<f8", "i": "<i8", "b": "|b1"}


def model_document(recipe: Recipe, fitted: Fitted) -> Document:
    return {"format": FORMAT, "recipe": recipe_spec(recipe), "fitted": encoded(fitted)}


def read_model(document: Document) -> Fitted:
    if document.get("format") == 1:
        from cohortlock.tracking.model_format_1 import read_format_1

        return read_format_1(document)
    require_known(document, "The model")
    fitted: Fitted = decoded(document["fitted"])
    return fitted


def decoded(value: object) -> Any:
    return _decoded(value, {kind.__name__: kind for kind in _kinds(Learned)})


def encoded(value: object) -> object:
    if isinstance(value, Learned):
        return {
            "learned": type(value).__name__,
            "parts": {name: encoded(part) for name, part in value.stored().items()},
        }
    if isinstance(value, np.ndarray):
        raw = value.astype(DTYPES[value.dtype.kind]).tobytes()
        return {"array": value.dtype.kind, "shape": list(value.shape), "base64": base64.b64encode(raw).decode()}
    if isinstance(value, View):
        return {"view": [value.letter, value.sees]}
    if isinstance(value, dict):
        return {"mapping": value}
    return [encoded(item) for item in value] if isinstance(value, list | tuple) else value


def _decoded(value: Any, kinds: dict[str, type[Learned]]) -> Any:
    if isinstance(value, list):
        return [_decoded(item, kinds) for item in value]
    if not isinstance(value, dict):
        return value
    if "learned" in value:
        return kinds[value["learned"]].restored(
            **{name: _decoded(part, kinds) for name, part in value["parts"].items()}
        )
    if "array" in value:
        return decoded_array(value)
    return View(*value["view"]) if "view" in value else value["mapping"]


def decoded_array(array: Document) -> NDArray[Any]:
    return np.frombuffer(base64.b64decode(array["base64"]), DTYPES[array["array"]]).reshape(array["shape"])


def _kinds(base: type[Learned]) -> Iterator[type[Learned]]:
    """A stored model can name only these."""
    for kind in base.__subclasses__():
        yield kind
        yield from _kinds(kind)
