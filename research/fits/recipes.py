"""From a fit's settings to its recipe, and back. This imports torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gayau.model import catalogue
from gayau.model.base import Model
from gayau.model.recipes.own import Own, plain_settings
from gayau.research.fits.names import FitSettings
from gayau.support.settings import configure, convert
from gayau.support.user_code import Script


def recipe_of(settings: FitSettings) -> Model:
    if settings.model in catalogue.FITTED:
        return configure(catalogue.recipe(settings.model), settings.settings)
    return Own(Script.read(Path(settings.model)), settings.settings)


def departures(model: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that are not the model's defaults, as JSON will give them back."""
    if model not in catalogue.FITTED:
        return plain_settings(Script.read(Path(model)), given)
    usual = catalogue.recipe(model)
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in sorted(convert(type(usual), given).items())
        if value != getattr(usual, name)
    }
