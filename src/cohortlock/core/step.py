"""The two kinds of object in a recipe: a step holds only settings, and returns what it learns."""

from abc import ABC, abstractmethod
from dataclasses import fields
from typing import Any, ClassVar, Self


class Step(ABC):
    """One choice in a recipe: a frozen dataclass of settings."""

    name: ClassVar[str]
    stacked: ClassVar[bool] = True  # false if it loops over the fits in Python

    @abstractmethod
    def describe(self) -> str:
        """This step in the words of a methods section."""

    def label_details(self) -> list[str]:
        """What tells this step from the default one of its name."""
        settings = [(field.name, getattr(self, field.name), field.default) for field in fields(self)]  # type: ignore[arg-type]
        changed = [(name, value) for name, value, default in settings if value != default]
        return [f"{name}={value}" for name, value in changed if not isinstance(value, tuple | str)]


class Learned(ABC):  # noqa: B024
    """What a step learned from training rows: a frozen dataclass whose arrays have one entry for each fit."""

    @property
    def private(self) -> str:
        """What it holds of single subjects, if anything. Then it cannot be exported."""
        return ""

    def stored(self) -> dict[str, object]:
        """Arrays, plain values and other learned objects, from which `restored` makes this again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    @classmethod
    def restored(cls, **stored: Any) -> Self:
        return cls(**stored)
