"""What a model is given: flat arrays over runners and races, with outcomes kept apart."""

from dataclasses import dataclass, field, replace

import numpy as np

from gayau.data.fields import Fields
from gayau.data.history import Board, History
from gayau.data.tables import DIVIDEND_STAKE

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Inputs:
    """Each array reaches a network under its key, so keys are unique across the three groups."""

    fields: Fields
    runner: Arrays = field(default_factory=dict)
    """Known before the off; the first axis is the runner."""
    race: Arrays = field(default_factory=dict)
    """Known before the off; the first axis is the race."""
    outcome: Arrays = field(default_factory=dict)
    """For each runner, known only afterwards. Losses read these; forecasts are made without them."""
    names: dict[str, list[str]] = field(default_factory=dict)
    """The column names of the arrays that have columns."""
    tables: Arrays = field(default_factory=dict)
    """Lines of earlier runs. The runners' array of the same key holds rows of the table, or -1."""

    def take(self, races: np.ndarray) -> "Inputs":
        """These races alone."""
        rows = self.fields.rows(races)
        runner, tables = {key: values[rows] for key, values in self.runner.items()}, {}
        for key, table in self.tables.items():
            # Only the lines that these runners point to, so that no later result travels with them.
            kept = np.zeros(len(table) + 1, bool)
            kept[runner[key]] = True
            renumbered = np.append(kept[:-1].cumsum() - 1, -1).astype(runner[key].dtype)
            runner[key], tables[key] = renumbered[runner[key]], table[kept[:-1]]
        return Inputs(
            self.fields.select(races),
            runner,
            {key: values[races] for key, values in self.race.items()},
            {key: values[rows] for key, values in self.outcome.items()},
            self.names,
            tables,
        )

    def only(self, key: str) -> "Inputs":
        """These inputs with one of the runners' arrays, and no tables."""
        return replace(self, runner={key: self.runner[key]}, tables={})

    def arrays(self) -> list[np.ndarray]:
        """Everything that these inputs hold."""
        groups = (self.runner, self.race, self.outcome, self.tables)
        return [self.fields.sizes, *(values for group in groups for values in group.values())]

    def adding(
        self, runner: Arrays | None = None, race: Arrays | None = None, outcome: Arrays | None = None
    ) -> "Inputs":
        """These inputs with more arrays, or with some replaced."""
        return replace(
            self,
            runner=self.runner | (runner or {}),
            race=self.race | (race or {}),
            outcome=self.outcome | (outcome or {}),
        )

    def on_board(self, board: Board) -> "Inputs":
        """These inputs with today's `odds`, `market` and `preoff`."""
        return self.adding({"odds": board.odds, "market": board.market}, {"preoff": board.preoff})

    def with_results(self, history: History) -> "Inputs":
        """These inputs with `position` (NaN for a non-finisher), `payout` and `closing`.

        `payout` is what a Win bet returned on a unit, and `closing` the runner's share of the final market.
        """
        return self.adding(
            outcome={
                "position": history.starters["position"].to_numpy(),
                "payout": history.win_dividends / DIVIDEND_STAKE,
                "closing": history.board("final").market,
            }
        )

    def blind(self) -> "Inputs":
        """These inputs as they stood at the off."""
        return replace(self, outcome={})


def probability_on(fields: Fields, columns: Arrays, line: np.ndarray) -> np.ndarray:
    """A model's probabilities were the betting to close at `line`: its own, or else line times edge."""
    if "probability" in columns:
        return columns["probability"]
    return fields.softmax(columns["power"] * np.log(line) + columns["edge"])
