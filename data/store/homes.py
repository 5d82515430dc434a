"""The stores in `GAYAU_HOME`: the default one at its top, and the others under `stores/`."""

import os
import re
from pathlib import Path

from gayau.support.errors import GayauError, unknown

DEFAULT = "default"
FILES = {"races": "store.json", "recordings": "recordings.sqlite", "journal": "journal.sqlite"}
"""The file in a store's folder that each kind of content is read through."""
_VARIABLE = "GAYAU_STORE"


def chosen_name() -> str:
    """Return the name of the store that commands use."""
    return _validate_name(os.environ.get(_VARIABLE) or DEFAULT)


def select_store(name: str) -> str:
    """Make this process and its workers use another store, and return the previous one's name."""
    previous = chosen_name()
    os.environ[_VARIABLE] = _validate_name(name)
    return previous


def check_exists() -> None:
    """Raise if the selected store is a named one that holds nothing. Only an import creates such a store."""
    if (name := chosen_name()) != DEFAULT and not contents(name):
        raise unknown("store", name, dict.fromkeys([DEFAULT, *store_names()]))


def folder_of(name: str) -> Path:
    return _home() if name == DEFAULT else _home() / "stores" / name


def contents(name: str) -> list[str]:
    """Return the kinds of content in `FILES` that have been written to the store."""
    return [kind for kind, file in FILES.items() if (folder_of(name) / file).exists()]


def store_names() -> list[str]:
    """Return the stores that have been written to, the default first."""
    others = sorted(path.name for path in _home().glob("stores/*"))
    return [name for name in (DEFAULT, *others) if contents(name)]


def _validate_name(name: str) -> str:
    """Return a valid name in lower case, since some file systems ignore case."""
    if not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise GayauError(
            f"A store cannot be called {name!r:.70}. Use letters, digits, - and _, as in 'japan'."
        )
    return name.lower()


def _home() -> Path:
    if folder := os.environ.get("GAYAU_HOME"):
        return Path(folder).expanduser()
    from platformdirs import user_data_path

    return user_data_path("gayau", appauthor=False)
