"""The five questions that anyone asks of a betting result, answered in plain words."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from rich.text import Text

from gayau.api.vocabulary import Summary
from gayau.cli.reports.backtest_parts import interval
from gayau.cli.reports.figures import Money, count, percent
from gayau.research.runs.tries import Tried
from gayau.support.words import counted

PLACEABLE = "Could I bet it?"

_GOOD, _BAD, _UNSURE = "green", "red", "yellow"


class Answer(NamedTuple):
    question: str
    short: str
    """A word or two, for whoever reads no further."""
    colour: str
    reasons: str

    @property
    def note(self) -> tuple[str, Text]:
        return self.question, Text.assemble((self.short, f"bold {self.colour}"), " ", self.reasons)


def answers(
    summary: Summary, money: Money, bankroll: float | None, ruin: date | None, tried: Tried | None
) -> Iterator[Answer]:
    yield Answer("Made money?", *_made(summary, money, bankroll, ruin))
    yield Answer("How sure?", *_sure(summary, tried))
    yield Answer(PLACEABLE, *_placeable(summary))
    yield Answer("Working lately?", *_lately(summary))
    yield Answer("Worst stretch?", *_worst(summary, money))


def _made(summary: Summary, money: Money, bankroll: float | None, ruin: date | None) -> tuple[str, str, str]:
    sums = summary.totals
    said = (
        f"{money(sums.profit, signed=True)} on {money(sums.staked)} staked: "
        f"a return (ROI) of {percent(sums.roi, signed=True)}."
    )
    if ruin:
        said += f" The bankroll ran out on {ruin}, and the replay stopped there."
    elif bankroll:
        said += f" The bankroll went from {money(bankroll)} to {money(bankroll + sums.profit)}."
    return ("Yes.", _GOOD, said) if sums.profit > 0 else ("No.", _BAD, said)


def _sure(summary: Summary, tried: Tried | None) -> tuple[str, str, str]:
    verdict = summary.verdict
    span = interval(verdict.roi_low, verdict.roi_high)
    said = "" if span == "-" else f"The true ROI is probably {span}."
    if tried and verdict.word == "profit" and tried.verdict != "profit":
        widened = interval(tried.roi_low, tried.roi_high)
        return "Less than it looks.", _UNSURE, f"{said} As one of {tried.variants:,} tries, it is {widened}."
    if verdict.word != "unproven":
        return "Beyond luck.", _GOOD if verdict.word == "profit" else _BAD, said
    if verdict.races_needed:
        about = int(float(f"{verdict.races_needed:.2g}"))
        said += f" About {counted(about, 'more race')} with the same results would prove a profit."
    return "Not proven.", _UNSURE, said


def _placeable(summary: Summary) -> tuple[str, str, str]:
    sums, verdict, volume = summary.totals, summary.verdict, summary.liquidity
    if summary.suspect:
        return "Probably not.", _BAD, "It seems to know what no bettor could: see the warning."
    if sums.hindsight_bets:
        every = sums.hindsight_bets == sums.bets
        which = "Every bet" if every else f"{count(sums.hindsight_bets)} of the {count(sums.bets)} bets"
        said = (
            f"{which} used the final odds. With {verdict.late_money * 100:g}% off such bets' payouts, "
            f"as a margin for that, the ROI is {percent(verdict.cut_roi, signed=True)}."
        )
        return "Not as shown." if every else "Only in part.", _UNSURE, said
    if volume and not volume.bearable:
        return (
            "Not at these stakes.",
            _UNSURE,
            "No bet used hindsight, but too little was matched: see Volume.",
        )
    return (
        "Yes.",
        _GOOD,
        "Each bet was chosen before the off, without the final odds, and paid at the final price.",
    )


def _lately(summary: Summary) -> tuple[str, str, str]:
    latest = summary.lately
    if latest is None:
        return "Cannot tell.", _UNSURE, "There is no earlier season to compare with."
    earlier = f"Earlier seasons made {percent(latest.earlier_roi, signed=True)}."
    if not latest.bets:
        return "No.", _BAD, f"It found no bet in {latest.seasons}. {earlier}"
    said = (
        f"{latest.seasons} made {percent(latest.roi, signed=True)} on {counted(latest.bets, 'bet')} "
        f"({interval(latest.roi_low, latest.roi_high)}). {earlier}"
    )
    if latest.verdict == "loss":
        return "No.", _BAD, said
    # Whatever withheld the whole run's profit bears on its latest seasons too.
    if (
        latest.verdict == "profit"
        and not summary.suspect
        and (not summary.liquidity or summary.liquidity.bearable)
    ):
        return "Yes.", _GOOD, said
    return "Not proven." if latest.profit > 0 else "No sign of it.", _UNSURE, said


def _worst(summary: Summary, money: Money) -> tuple[str, str, str]:
    worst = summary.worst_stretch
    if worst is None:
        return "None.", "", "The profit never fell."
    when = f"On {worst.peak}" if worst.peak == worst.trough else f"From {worst.peak} to {worst.trough}"
    regained = f"won back by {worst.regained}" if worst.regained else "not won back"
    run = f" At worst, {worst.losing_run:,} races in a row had no winner." * (worst.losing_run > 1)
    return (
        f"{money(worst.fall if worst.fall < 100 else round(worst.fall))} down.",
        "",
        f"{when}; {regained}.{run}",
    )
