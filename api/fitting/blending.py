"""`--blend`: other forecasts joined to the ensemble's, and kept from passing hindsight off as pre-off."""

import numpy as np

from gayau.api.plausibility import knows_final_odds
from gayau.data.boards import Board, Odds
from gayau.data.history import History
from gayau.model import catalogue, second_opinion
from gayau.model.folds import LEAST_RACES
from gayau.model.inputs import Arrays, probability_on
from gayau.model.line import forecasts_of
from gayau.support.errors import GayauError
from gayau.support.progress import say


def blended(name: str, history: History, other: Arrays, ensemble: Arrays) -> tuple[Arrays, float]:
    """The blend's columns, and the last weight on what only the other forecasts know."""
    blend = second_opinion.blended(
        history, ensemble, probability_on(history.fields, other, ensemble["morning"])
    )
    if blend.weight is None:
        say(
            f"A blend is learnt from {LEAST_RACES} earlier races that both forecast, and {name} has too few. "
            f"So {catalogue.DEFAULT} stands alone."
        )
    return blend.columns, round(blend.weight or 0.0, 3)


def honest_board(
    name: str, history: History, board: Board, odds: Odds, own: Arrays, ensemble: Arrays
) -> Board:
    """The board, unless the user's forecasts were made with later odds than it."""
    priced = forecasts_of(name, history, board, {key: ensemble[key] for key in ("morning", "edge")} | own)
    both = history.fields.sum(own["probability"] * ensemble["morning"]) > 0
    if not knows_final_odds(priced, np.flatnonzero(history.sound & board.preoff & both)):
        return board
    found = f"The forecasts in {name} follow moves in the odds that came later"
    if odds != "any":
        raise GayauError(
            f"{found}, so a blend of them is no pre-off forecast.\nRemake them, or use --odds final."
        )
    say(f"{found}, so their blend is judged on the final odds throughout.")
    return history.board("final")
