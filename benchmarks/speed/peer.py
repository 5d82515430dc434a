"""The nearest peer's whole process: python peer.py RACES.csv"""

import sys

import pandas as pd

RUNNERS = 12
ODDS = [f"odds_{number}" for number in range(RUNNERS)]
CHANCES = [f"probability_{number}" for number in range(RUNNERS)]


def value_bets(races: pd.DataFrame):
    # Imported here, so that the other benchmarks run without it.
    from backtestbuddy import PredictionBacktest, ValueBet

    strategy = ValueBet(min_ev=0.05, amount=10)
    backtest = PredictionBacktest(races, ODDS, "winner", "date", "pick", 1e9, strategy, CHANCES)
    backtest.run()
    return backtest


if __name__ == "__main__":
    print(value_bets(pd.read_csv(sys.argv[1], parse_dates=["date"])).calculate_metrics())
