"""Fitted models as JSON: settings, arrays and the boosters' own text. Loading runs no stored code."""

import base64
import dataclasses
from typing import Any

import numpy as np

from cohortlock.errors import CohortlockError
from cohortlock.model.classifiers.boosting import Boosting
from cohortlock.model.fitted import Fitted
from cohortlock.model.recipe import VIEWS
from cohortlock.model.registry import build_recipe, recipe_spec

MODEL_FORMAT = 1
DTYPES = {"f": "<f8", "i": "<i8", "b": "|b1"}


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        raw = value.astype(DTYPES[value.dtype.kind]).tobytes()
        return {"array": value.dtype.kind, "shape": list(value.shape), "base64": base64.b64encode(raw).decode()}
    if isinstance(value, dict):
        return {key: _encode(item) for key, item in value.items()}
    return [_encode(item) for item in value] if isinstance(value, list) else value


def _decode(value: Any) -> Any:
    if isinstance(value, dict) and "array" in value:
        return np.frombuffer(base64.b64decode(value["base64"]), DTYPES[value["array"]]).reshape(value["shape"])
    if isinstance(value, dict):
        return {key: _decode(item) for key, item in value.items()}
    return [_decode(item) for item in value] if isinstance(value, list) else value


def _convert_boosters(fitted: Fitted, to_text: bool) -> Fitted:
    parts = [dict(part) for part in fitted.state["parts"]]
    for (_, classifier), part in zip(fitted.recipe.parts, parts, strict=True):
        if isinstance(classifier, Boosting):
            convert = classifier.to_text if to_text else classifier.from_text
            for view in set(VIEWS) & set(part):
                part[view] = part[view] | {"learned": [one and convert(one) for one in part[view]["learned"]]}
    return dataclasses.replace(fitted, state=fitted.state | {"parts": parts})


def dump_model(fitted: Fitted) -> dict[str, Any]:
    arrays = {"pool": fitted.pool, "abundance": fitted.abundance, "normalisation": fitted.normalisation}
    return {
        "format": MODEL_FORMAT,
        "recipe": recipe_spec(fitted.recipe),
        "scale": fitted.scale,
        "features": fitted.features,
        "levels": fitted.levels,
        "learned": _encode(arrays | {"state": _convert_boosters(fitted, to_text=True).state}),
    }


def load_model(document: dict[str, Any]) -> Fitted:
    if document.get("format") != MODEL_FORMAT:
        raise CohortlockError(
            f"The model has format {document.get('format')}, and this cohortlock reads {MODEL_FORMAT}. Upgrade it."
        )
    recipe = build_recipe(document["recipe"], document["scale"])
    fitted = Fitted(recipe, document["scale"], document["features"], document["levels"], **_decode(document["learned"]))
    return _convert_boosters(fitted, to_text=False)
