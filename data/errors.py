"""The one exception that stands for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class GayauError(Exception):
    """Something the user can put right. The message names the cause and the cure."""


def unknown(kind: str, name: str, known: Iterable[str]) -> GayauError:
    """The error for a mistyped name, suggesting the nearest right one."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    choices = f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
    return GayauError(f"No {kind} is called '{name}'.{hint}\n{choices}")
