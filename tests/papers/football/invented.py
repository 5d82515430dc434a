"""Invented football matches, in the layouts of the article's file and of football-data.co.uk."""

import numpy as np
import pandas as pd

from gayau.papers.football.matches import SENTIMENT


def _matches(count, seed, evenness=1):
    random = np.random.default_rng(seed)
    chances = random.dirichlet(evenness * np.array([9, 5, 6]), count)
    result = (random.random(count)[:, None] > chances.cumsum(1)).sum(1)
    teams = np.concatenate([random.permutation(20) for _ in range(-(-count // 10))])[: 2 * count]
    return random, chances, result, [f"Team {n}" for n in teams[::2]], [f"Team {n}" for n in teams[1::2]]


def article_file(path, count=120, tip=0.0):
    """Fair odds. With a `tip`, the short-term sentiment gives the winner away."""
    random, chances, result, home, away = _matches(count, 0)
    days = pd.Timestamp("2031-08-09 15:00") + pd.to_timedelta(np.arange(count) // 10 * 7, "D")
    frame = pd.DataFrame({"open_date": days, "home": home, "away": away, "total_matched": 1000.0})
    frame[["backp1_a", "backp1_b"]] = (1 / chances[:, [0, 2]]).round(2)
    frame[SENTIMENT] = random.normal(70, 10, (count, len(SENTIMENT))).round()
    frame[SENTIMENT[:4]] += tip * (result[:, None] == [0, 2, 0, 2])
    frame["date_odds"] = days + pd.to_timedelta(np.where(np.arange(count) % 4, -1, 3), "D")
    frame["final_result"] = np.array([1, 3, 2])[result]
    frame.to_csv(path, index=False)
    return path


def season_file(path, year, count=380):
    """A bookmaker's prices, with a margin of 10% that is never near the whole chance of a draw."""
    _, chances, result, home, away = _matches(count, year, evenness=8)
    days = pd.Timestamp(year, 8, 9) + pd.to_timedelta(np.arange(count) // 10 * 7, "D")
    frame = pd.DataFrame({"Div": "E0", "Date": days.strftime("%d/%m/%y"), "HomeTeam": home, "AwayTeam": away})
    frame["FTHG"], frame["FTAG"] = 2 - result, 1
    frame[["B365H", "B365D", "B365A"]] = (1 / chances / 1.1).round(2).clip(1.01)
    frame.to_csv(path, index=False)
    return path
