"""The races that commands work on: the user's, or the simulation while they have none."""

from dataclasses import dataclass, replace

import pandas as pd

from gayau.data.history import History
from gayau.data.rules import Rules, load_rules
from gayau.data.store import Store, homes
from gayau.data.store.recordings import Recordings
from gayau.support.errors import GayauError, unknown
from gayau.support.files.disk import locked, writable
from gayau.support.progress import say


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
        """The races as a run's own rules see them, which may find more of them sound than the store's do."""
        if rules == self.history.rules:
            return self
        history = self.history.judged_by(rules)
        if history.sound.sum() <= self.history.sound.sum():
            # Rules that only ask what another takeout would do must not make the stored races look faulty.
            seasons = self.history.races.assign(season=history.races["season"])
            history = replace(self.history, races=seasons, rules=rules)
        judged = history.races[["season", "state"]]
        if judged.equals(self.history.races[["season", "state"]]):
            return replace(self, history=history)
        mark = int(pd.util.hash_pandas_object(judged).sum())
        return replace(self, history=history, generation=f"{self.generation}-{mark:x}")


def open_races(recorded: bool = True) -> Stored:
    """The stored races with their `recorded` boards, simulating some first if there are none."""
    store = open_store()
    found = store.read()
    assert found is not None
    history, manifest = found
    return Stored(Recordings.of(store).joined(history) if recorded else history, store, manifest.generation)


def open_store(simulate: bool = True) -> Store:
    """The store that `open_races` reads. Without `simulate`, that may be a simulation yet to be made."""
    store = Store.home()
    manifest, name = store.manifest(), homes.chosen_name()
    if manifest and (manifest.races or manifest.format == 1):
        return store
    if manifest is None and name != homes.DEFAULT:
        raise unknown("store", name, dict.fromkeys([homes.DEFAULT, *homes.names()]))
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
