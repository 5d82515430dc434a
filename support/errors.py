"""The exception that stands for a user's mistake, and its kinds."""

from collections.abc import Iterable
from difflib import get_close_matches


class GayauError(Exception):
    """Something the user can put right. The message names the cause and the cure."""

    @property
    def brief(self) -> str:
        """The first line, for a list of things that went wrong."""
        return str(self).splitlines()[0]


class NotATable(GayauError):
    """The file is of some other kind altogether."""


class Damaged(GayauError):
    """The file is of a known kind, but is not whole."""

    def __init__(self, name: str, cause: Exception | str) -> None:
        super().__init__(f"{name} is damaged or cut short ({str(cause).strip()}). Save or download it again.")
        self._told = name, str(cause)

    def __reduce__(self) -> tuple[type["Damaged"], tuple[str, str]]:
        return Damaged, self._told


def unknown(kind: str, name: str, known: Iterable[str]) -> GayauError:
    """The error for a mistyped name, suggesting the nearest right one."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    choices = f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
    return GayauError(f"No {kind} is called '{name}'.{hint}\n{choices}")
