"""The exception for anything that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

Kind = Literal[
    "invalid_argument",
    "conflicting_arguments",
    "unknown_name",
    "not_found",
    "no_data",
    "not_a_table",
    "damaged",
    "missing_column",
    "invalid_cell",
    "ambiguous",
    "inconsistent_data",
    "too_large",
    "invalid_rules",
    "invalid_bet",
    "user_code",
    "network",
    "storage",
]
"""What went wrong. `docs/api.md` defines each kind."""


class GayauError(Exception):
    """Something that the user can put right.

    The message names the cause and the cure, and its wording may change. Programs should test `kind`.
    """

    kind: Kind = "invalid_argument"

    def __init__(self, message: str, kind: Kind | None = None) -> None:
        super().__init__(message)
        self.kind = kind or self.kind

    @property
    def brief(self) -> str:
        """The first line of the message."""
        return str(self).splitlines()[0]


class NotATable(GayauError):
    """A file holds no table. An import of a folder skips it."""

    kind = "not_a_table"


def damaged(name: str, cause: Exception | str) -> GayauError:
    """The error for a file of a known format that is corrupt or truncated."""
    message = f"{name} is damaged or cut short ({str(cause).strip()}). Save or download it again."
    return GayauError(message, "damaged")


def unknown(what: str, name: str, known: Iterable[str]) -> GayauError:
    """The error for a mistyped name, which suggests the nearest known one."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    choices = f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
    return GayauError(f"No {what} is called '{name}'.{hint}\n{choices}", "unknown_name")
