"""Reading football matches, from the profit-loss article's file or football-data.co.uk's seasons."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gayau.data.importing.cells import BadCell
from gayau.data.importing.cells.numbers import Number
from gayau.data.importing.sheets.files import read_sheets
from gayau.data.importing.sheets.sheet import Sheet
from gayau.model.features.past import Past, group_codes
from gayau.model.features.smoothing import Smoothing
from gayau.support.errors import GayauError
from gayau.support.files.archives import files_in
from gayau.support.messages import say

RESULTS = ("home", "draw", "away")
PRICES = [f"{result}_price" for result in RESULTS]
SENTIMENT = [
    f"{measure}_{team}"
    for measure in (
        "sentiment_score_st",
        "sentiment_score_lt",
        "volume_st",
        "volume_lt",
        "wgted_players_sentiment",
        "wgted_players_sentiment_st",
        "volume_players",
        "volume_players_st",
        "volume_players_st_previous",
    )
    for team in "ab"
]

_MEASURES = ["total_matched", *SENTIMENT]
_ARTICLE = ["open_date", "home", "away", "backp1_a", "backp1_b", "final_result", "date_odds", *_MEASURES]
_SEASON_PRICES = ["b365h", "b365d", "b365a"]
"""The prices are Bet365's, which every Premier League match from 2002/03 to 2019/20 has."""
_SEASON = ["date", "hometeam", "awayteam", "fthg", "ftag", *_SEASON_PRICES]
_PRICE = Number("decimal odds, such as 2.5", 0, 1e4)
_GOALS = Number("a number of goals", 0, 99, whole=True)

_HALF_LIVES = (30, 365)
"""The half-lives in days of a team's mean goals. A judgement: about a month, and a year."""


@dataclass(frozen=True, eq=False)
class Matches:
    frame: pd.DataFrame
    """The matches in date order: `date`, `home`, `away`, `result` (an index into `RESULTS`) and `PRICES`.

    The article's file has no draw price, and adds `total_matched`, `SENTIMENT` and `late_odds`. Seasons add
    `home_goals` and `away_goals`.
    """
    left_out: int
    """The number of rows that had no result or no prices."""

    @property
    def from_article(self) -> bool:
        return "total_matched" in self.frame


def read_matches(source: str | Path) -> Matches:
    """Read the matches in a CSV file, a folder or a zip archive, dropping duplicates."""
    frames = []
    for entry in files_in(source):
        frame = _read_csv(entry.name, entry.read()) if entry.name.lower().endswith(".csv") else None
        if frame is None:
            say(f"Skipped {entry.name}: it is not a CSV file of matches.")
        else:
            frames.append(frame)
    if not frames:
        raise GayauError(
            f"{source} holds no football matches.\nGive the article's file (open_date, backp1_a, "
            "final_result, ...) or football-data.co.uk seasons (Date, HomeTeam, FTHG, B365H, ...).",
            "no_data",
        )
    if len({tuple(frame.columns) for frame in frames}) > 1:
        raise GayauError(
            f"{source} holds both the article's matches and seasons. Give one at a time.", "inconsistent_data"
        )
    listed = pd.concat(frames)
    usable = listed["result"].notna() & (listed.filter(PRICES) > 1).all(axis=1)
    key = ["date", "home", "away"]
    frame = listed[usable].drop_duplicates(key).sort_values(key, ignore_index=True)
    return Matches(frame.astype({"result": np.int64}), int((~usable).sum()))


def _read_csv(file: str, content: bytes) -> pd.DataFrame | None:
    """Parse one file of either kind, or return None if it is of neither."""
    # football-data.co.uk has stray Windows-1252 bytes among referees' names.
    sheet = read_sheets(file, content.decode(errors="replace").encode())[0]
    header = {name.lower(): name for name in sheet.headers}
    if "backp1_a" not in header and "hometeam" not in header:
        return None
    needed, parse = (_ARTICLE, _parse_article) if "backp1_a" in header else (_SEASON, _parse_season)
    if missing := [name for name in needed if name not in header]:
        message = f"{sheet.name} has no column '{missing[0]}'. Give the file as published."
        raise GayauError(message, "missing_column")
    frame = parse(sheet, header)
    for column, name in zip(("date", "home", "away"), needed, strict=False):
        sheet.refuse(frame[column].isna().to_numpy(), header[name], "leaves the match unknown")
    return frame


def _parse_article(sheet: Sheet, header: dict[str, str]) -> pd.DataFrame:
    day = sheet.dates(header["open_date"])
    return pd.DataFrame(
        {
            "date": day,
            "home": sheet.text(header["home"]),
            "away": sheet.text(header["away"]),
            "result": sheet.numbers(header["final_result"], _article_result),
            "home_price": sheet.numbers(header["backp1_a"], _PRICE),
            "away_price": sheet.numbers(header["backp1_b"], _PRICE),
            "late_odds": sheet.dates(header["date_odds"]) > day,
            **{name: sheet.numbers(header[name]) for name in _MEASURES},
        }
    )


def _article_result(cell: str) -> float:
    result = {"1": "home", "2": "away", "3": "draw"}.get(cell)
    if result is None:
        raise BadCell("is not 1 (home win), 2 (away win) or 3 (draw)")
    return RESULTS.index(result)


def _parse_season(sheet: Sheet, header: dict[str, str]) -> pd.DataFrame:
    home, away = (sheet.numbers(header[column], _GOALS) for column in ("fthg", "ftag"))
    return pd.DataFrame(
        {
            "date": sheet.dates(header["date"], "dmy"),
            "home": sheet.text(header["hometeam"]),
            "away": sheet.text(header["awayteam"]),
            "result": 1 - np.sign(home - away),
            **{
                name: sheet.numbers(header[column], _PRICE)
                for name, column in zip(PRICES, _SEASON_PRICES, strict=True)
            },
            "home_goals": home,
            "away_goals": away,
        }
    )


def match_inputs(matches: Matches) -> np.ndarray:
    """Return the article's 21 columns or, for seasons, the prices and each team's earlier goals."""
    frame = matches.frame
    if matches.from_article:
        return frame[["total_matched", "home_price", "away_price", *SENTIMENT]].to_numpy()
    teams = pd.Series(frame[["home", "away"]].to_numpy().ravel())
    goals = frame[["home_goals", "away_goals"]].to_numpy()
    days = frame["date"].to_numpy().astype("datetime64[D]").astype(np.int64)
    past = Past(group_codes(teams), days.repeat(2))
    form = [
        past.mean(values.ravel(), Smoothing(half_life=half_life, prior_count=0)).reshape(-1, 2)
        for values in (goals, goals[:, ::-1])
        for half_life in _HALF_LIVES
    ]
    return np.column_stack([1 / frame[PRICES].to_numpy(), *form])
