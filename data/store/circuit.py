"""Which circuit an import is of. A store holds one."""

from collections.abc import Iterable
from pathlib import Path

from gayau.data.history import History
from gayau.data.rules import CIRCUIT_FILE, Rules, load_rules
from gayau.data.store.generations import Store
from gayau.support.errors import GayauError


def rules_for(
    store: Store,
    given: str | Path | None = None,
    shown: Iterable[str | None] = (),
    places: Iterable[str | Path] = (),
) -> Rules:
    """The rules that the store will have once these places are imported.

    `given` is `--rules`, and `shown` holds the circuit that each file's format belongs to, if any.
    """
    places, circuits, held = list(places), sorted({name for name in shown if name}), store.rules()
    if len(circuits) > 1:
        titles = " and of ".join(load_rules(name).title for name in circuits)
        raise GayauError(f"These files are of {titles}, and a store holds one circuit.\n{_cure('each')}")
    beside = next((path for place in places if (path := Path(place) / CIRCUIT_FILE).is_file()), None)
    base = load_rules(circuits[0] if circuits else held.name)
    if base.name == held.name and base.title != held.title:
        base = held
    rules = load_rules(given or beside, base) if given or beside or base.name != held.name else held
    if circuits and rules.name != circuits[0]:
        raise GayauError(
            f"These files are of {base.title}, not of {rules.title}.\n"
            f'Leave out --rules, or give a file that has based_on = "{base.name}".'
        )

    same = (rules.name, rules.title) == (held.name, held.title)
    if rules == held or (given and (same or not places)) or not (found := store.read()) or found[0].simulated:
        return rules
    if same:
        return held
    if given and _never_told(found[0]):
        return rules
    raise GayauError(
        f"This store's circuit is {held.title}, and these races are of {rules.title}.\n"
        + _cure("them", rules.name)
    )


def _never_told(history: History) -> bool:
    """Whether the races are plainly from elsewhere, and have the default rules only for want of others."""
    rules = history.rules
    return rules == load_rules() and not history.races["venue"].isin(["", *rules.venues]).any()


def _cure(what: str, name: str = "NAME") -> str:
    return f"Put {what} in another store, with --store NAME: gayau --store {name} data import ..."
