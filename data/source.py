"""The description of the races that a result is based on."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from gayau.data.history import History
from gayau.data.soundness import WHY


@dataclass(frozen=True)
class Source:
    """The period and number of the races used, and those left out."""

    simulated: bool
    planted_edge: float | None
    first: date
    last: date
    races: int
    left_out: dict[str, int]
    """The number of races that could not be used, by state (see `gayau.data.soundness`) or `unforecast`."""
    circuit: str
    currency: str
    """The symbol of the money that the result is in."""

    @classmethod
    def of(
        cls,
        history: History,
        races: np.ndarray,
        start: date | None = None,
        end: date | None = None,
        selected: np.ndarray | bool = True,
    ) -> "Source":
        """Describe the races that were used, out of those selected in the period asked for."""
        first, last = history.days[races[[0, -1]]].tolist()
        unsound = history.races["state"][history.between(start or first, end) & ~history.sound & selected]
        left_out = unsound.value_counts().to_dict()
        usable = (history.sound & selected)[races[0] : races[-1] + 1].sum()
        if unforecast := int(usable - history.sound[races].sum()):
            left_out["unforecast"] = unforecast
        circuit = history.rules.title, history.rules.currency
        return cls(history.simulated, history.planted_edge, first, last, len(races), left_out, *circuit)

    @property
    def label(self) -> str:
        """The kind of data, as a report's title gives it."""
        if not self.simulated:
            return "real races"
        return "SIMULATED races, edge planted" if self.planted_edge else "SIMULATED races"

    @property
    def omissions(self) -> str:
        """The races left out, in words, or the empty string if there are none."""
        why = WHY | {"unforecast": "without a forecast"}
        return ", ".join(f"{races:,} {why[state]}" for state, races in self.left_out.items())
