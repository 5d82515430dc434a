"""Loading forecasts for a report, on the odds that they really depend on, and testing them for look-ahead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

from gayau.data.boards import Odds
from gayau.data.forecasts import Forecasts
from gayau.research.fits.forecasts import Pipeline
from gayau.research.plausibility import knows_final_odds
from gayau.support.progress import say

_LATE_MOVE_TESTS: dict[Odds, list[tuple[Odds, Odds]]] = {
    "final": [],
    "any": [("any", "final")],
    "none": [("none", "final")],
    # Races with a board come first, since testing them needs no line and so no fit.
    "preoff": [("any", "final"), ("preoff", "any")],
}
"""For each choice of odds: the odds to test forecasts on, and those to use if they follow the later moves."""


@dataclass(frozen=True, eq=False)
class Checked:
    """One or more sets of forecasts, all on the same odds."""

    pipelines: list[Pipeline]
    forecasts: list[Forecasts]
    hindsight: list[str]
    """Why the odds are later ones than were asked for."""
    suspicions: list[str]
    """Signs that the forecasts know the results. A run with any is never a profit."""

    @property
    def odds(self) -> Odds:
        return self.pipelines[0].odds

    @property
    def at(self) -> str | None:
        return self.pipelines[0].at

    @property
    def warnings(self) -> list[str]:
        return [*self.suspicions, *self.hindsight]


def load_checked(
    pipelines: Sequence[Pipeline], start: date | None, end: date | None, default_odds: bool = False
) -> Checked:
    """Load each pipeline's forecasts for the period. If one needs the final odds, all are given them.

    `default_odds` says that the user chose no odds, so that a fall back to `any` calls for no warning.
    """
    load, hindsight = cache(Pipeline.forecasts), []
    odds = "any" if any(each.odds == "any" for each in pipelines) else pipelines[0].odds
    for pipeline in pipelines:
        if later := _later_odds(pipeline.changed(odds=odds), load, start, end):
            odds, where = later, "every race is" if later == "final" else "races without a board are"
            found = (
                f"{pipeline.subject} seem to know the final odds: they follow the late moves too closely. "
                f"So {where} decided on the final odds, as hindsight. To avoid that, remake them without."
            )
            if default_odds and odds == "any":
                say(found)
            else:
                hindsight.append(found)
    pipelines = [each.changed(odds=odds) for each in pipelines]
    suspicions = [found for each in pipelines for found in each.suspicions(load(each), start, end)]
    return Checked(pipelines, [load(each) for each in pipelines], hindsight, list(dict.fromkeys(suspicions)))


def _later_odds(
    pipeline: Pipeline, load: Callable[[Pipeline], Forecasts], start: date | None, end: date | None
) -> Odds | None:
    """The odds that a user's forecasts or model must be judged on, if they follow later ones than its own."""
    if pipeline.own is None and not pipeline.models.own:
        return None
    for tested_on, later in _LATE_MOVE_TESTS[pipeline.odds]:
        forecasts = load(pipeline.changed(odds=tested_on, blend=False, shares=False))
        if knows_final_odds(forecasts, forecasts.races(start, end)):
            return later
    return None
