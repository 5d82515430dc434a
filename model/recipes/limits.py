"""Checking a recipe's settings."""

from gayau.support.errors import GayauError


def within(recipe: object, **limits: tuple[float, float]) -> None:
    """Refuse any setting, or any entry of one, outside its least and greatest values."""
    for name, (least, most) in limits.items():
        value = getattr(recipe, name)
        entries = value if isinstance(value, tuple) else (value,)
        if not entries or not all(least <= entry <= most for entry in entries):
            given = ",".join(map(str, entries))
            raise GayauError(f"The setting {name} cannot be '{given}'. It takes {least:g} to {most:g}.")
