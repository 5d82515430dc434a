"""The races that commands work on: the user's, or the simulation while they have none."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pandas as pd

from gayau.data.boards import Recorded
from gayau.data.checks.market import under_rules
from gayau.data.history import History
from gayau.data.rules import Rules, load_rules
from gayau.data.store import Store, homes
from gayau.data.store.recorded import with_recordings
from gayau.data.store.recordings import Recordings
from gayau.support.errors import GayauError
from gayau.support.files.disk import locked, writable
from gayau.support.progress import say

_stand_ins: list[Recorded | None] = []


@dataclass(frozen=True)
class Stored:
    history: History
    store: Store
    generation: str
    """Changes whenever the stored races do."""

    def current(self) -> "Stored":
        """These races or, if another command has changed the store since, its new ones."""
        manifest = self.store.manifest()
        if manifest and self.generation.startswith(manifest.generation):
            return self
        return open_races().under(self.history.rules)

    def under(self, rules: Rules) -> "Stored":
        """The races as a run's own rules see them."""
        if rules == self.history.rules:
            return self
        history = under_rules(self.history, rules)
        judged = history.races[["season", "state"]]
        if judged.equals(self.history.races[["season", "state"]]):
            return replace(self, history=history)
        mark = int(pd.util.hash_pandas_object(judged).sum())
        return replace(self, history=history, generation=f"{self.generation}-{mark:x}")


def open_races(recorded: bool = True) -> Stored:
    """The stored races, simulating some first if there are none.

    If `recorded`, they have the recorded post times, and read recorded boards when a run asks for them.
    """
    store = open_store()
    found = store.read()
    assert found is not None
    history, manifest = found
    if recorded and _stand_ins and _stand_ins[-1]:
        history = replace(history, recorded=_stand_ins[-1].joined_to(history))
    elif recorded and store == Store.home():
        history = with_recordings(history, Recordings.of(store))
    return Stored(history, store, manifest.generation)


@contextmanager
def as_the_recordings(recorded: Recorded | None) -> Iterator[None]:
    """Make `open_races` use these recordings in place of the store's."""
    _stand_ins.append(recorded)
    try:
        yield
    finally:
        _stand_ins.pop()


def open_store(simulate: bool = True) -> Store:
    """The store that `open_races` reads. Without `simulate`, that may be a simulation yet to be made."""
    store = Store.home()
    manifest, name = store.manifest(), homes.chosen_name()
    if manifest and (manifest.races or manifest.format == 1):
        return store
    homes.check_exists()
    if store.rules() != load_rules():
        raise GayauError(f"The store '{name}' holds no races yet. Bring some in with 'gayau data import'.")
    simulation = Store(store.folder / "simulation")
    return _simulated(simulation) if simulate else simulation


def _simulated(store: Store) -> Store:
    held = store.manifest()
    # A simulation of format 1 has no timed boards, so it is made again where that can be written.
    if held and (held.format > 1 or not writable(store.folder)):
        return store
    from gayau.data.simulation import DEFAULT_EDGE, simulate

    with locked(store.folder):
        if store.manifest() == held:
            say("No races are stored, so this runs on a simulation. 'gayau data import' brings real ones.")
            store.write(History.of(simulate(), planted_edge=DEFAULT_EDGE), change="")
    return store
