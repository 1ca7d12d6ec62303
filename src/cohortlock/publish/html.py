"""A template as one page that loads nothing, and in which a user's text stays text."""

import base64
import hashlib
import itertools
from importlib import resources

import jinja2
import pandas as pd


def render(template: str, images: dict[str, list[bytes]], **values: object) -> str:
    """`images` holds each figure's panels."""
    loader = jinja2.PackageLoader("cohortlock.publish")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["cell"] = _cell
    script = (resources.files("cohortlock.publish") / "templates/links.js").read_text("utf-8")
    return environment.get_template(template).render(
        images={name: [_base64(panel) for panel in panels] for name, panels in images.items()},
        next_figure=itertools.count(1).__next__,
        script=script,
        script_hash=f"sha256-{_base64(hashlib.sha256(script.encode()).digest())}",
        **values,
    )


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _cell(value: object, decimals: int = 3) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return "" if pd.isna(value) else f"{round(value, decimals) + 0.0:,.{decimals if abs(value) < 100 else 1}f}"
