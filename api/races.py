"""The races that commands work on: the user's, or the simulation while they have none."""

from dataclasses import dataclass

from gayau.data.history import History
from gayau.data.store import Store
from gayau.support.progress import say


@dataclass(frozen=True)
class Stored:
    history: History
    store: Store
    generation: str
    """Changes whenever the stored races do."""


def open_races() -> Stored:
    """The stored races, simulating some first if there are none."""
    store = open_store()
    found = store.read()
    assert found is not None
    return Stored(found[0], store, found[1].generation)


def open_store() -> Store:
    """The store that `open_races` reads."""
    store = Store.home()
    return _simulation(store) if store.manifest() is None else store


def _simulation(home: Store) -> Store:
    store = Store(home.folder / "simulation")
    if store.manifest() is None:
        from gayau.data.simulation import DEFAULT_EDGE, simulate

        with store.lock():
            if store.manifest() is None:
                say(
                    "No races are stored, so this runs on a simulation. 'gayau data import' brings real ones."
                )
                store.write(History.of(simulate(), planted_edge=DEFAULT_EDGE))
    return store
