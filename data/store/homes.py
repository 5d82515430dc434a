"""The stores in `GAYAU_HOME`: the default one at its top, and each other under `stores/`."""

import os
import re
from pathlib import Path

from gayau.support.errors import GayauError, unknown

DEFAULT = "default"
VARIABLE = "GAYAU_STORE"
_FILES = {"races": "store.json", "recordings": "recordings.sqlite", "journal": "journal.sqlite"}


def chosen_name() -> str:
    """The store that commands work on."""
    return checked(os.environ.get(VARIABLE) or DEFAULT)


def check_exists() -> None:
    """Refuse a chosen store that holds nothing. Only an import makes a named store."""
    if (name := chosen_name()) != DEFAULT and not contents(name):
        raise unknown("store", name, dict.fromkeys([DEFAULT, *names()]))


def checked(name: str) -> str:
    """The name in lower case, since some disks do not tell the cases apart."""
    if not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise GayauError(
            f"A store cannot be called {name!r:.70}. Use letters, digits, - and _, as in 'japan'."
        )
    return name.lower()


def folder_of(name: str) -> Path:
    return _home() if name == DEFAULT else _home() / "stores" / name


def contents(name: str) -> list[str]:
    """Which of races, recordings and a journal have been written to the store."""
    return [kind for kind, file in _FILES.items() if (folder_of(name) / file).exists()]


def names() -> list[str]:
    """The stores that have been written to, the default first."""
    others = sorted(path.name for path in _home().glob("stores/*"))
    return [name for name in (DEFAULT, *others) if contents(name)]


def _home() -> Path:
    if folder := os.environ.get("GAYAU_HOME"):
        return Path(folder).expanduser()
    from platformdirs import user_data_path

    return user_data_path("gayau", appauthor=False)
