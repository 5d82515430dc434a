"""Loading forecasts for a report, on the odds that they really depend on, and testing them for look-ahead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

from gayau.data.boards import Odds
from gayau.data.forecasts import Forecasts
from gayau.research.pipeline import Pipeline
from gayau.research.plausibility import knows_final_odds
from gayau.support.messages import say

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
    """One or more sets of forecasts, all on the same odds and tested for look-ahead."""

    pipelines: list[Pipeline]
    forecasts: list[Forecasts]
    hindsight: list[str]
    """Warnings that explain why later odds are used than were asked for."""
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
        if later := _later_odds(pipeline.with_odds(odds), load, start, end):
            odds = later
            affected = "every race is" if later == "final" else "races without a board are"
            warning = (
                f"{pipeline.subject} seem to know the final odds: they follow the late moves too closely. "
                f"So {affected} decided on the final odds, as hindsight. To avoid that, remake them without."
            )
            if default_odds and odds == "any":
                say(warning)
            else:
                hindsight.append(warning)
    pipelines = [each.with_odds(odds) for each in pipelines]
    suspicions = [text for each in pipelines for text in each.suspicions(load(each), start, end)]
    return Checked(pipelines, [load(each) for each in pipelines], hindsight, list(dict.fromkeys(suspicions)))


def _later_odds(
    pipeline: Pipeline, load: Callable[[Pipeline], Forecasts], start: date | None, end: date | None
) -> Odds | None:
    """Return the later odds to use, if a user's forecasts follow moves that they should not have seen."""
    if not pipeline.source.user_made:
        return None
    if pipeline.staking or pipeline.source.unblended is not pipeline.source:
        pipeline = replace(pipeline, source=pipeline.source.unblended, staking=None)
    for tested_on, later in _LATE_MOVE_TESTS[pipeline.odds]:
        forecasts = load(pipeline.with_odds(tested_on))
        if knows_final_odds(forecasts, forecasts.races(start, end)):
            return later
    return None
