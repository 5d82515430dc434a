"""`--blend`: other forecasts joined to the ensemble's."""

from gayau.data.history import History
from gayau.model import catalogue, second_opinion
from gayau.model.folds import LEAST_RACES
from gayau.model.inputs import Arrays, probability_on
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
