"""Can each model learn the rule in Ga Yau's Figure 5, planted in simulated races and missed by the crowd?

    python benchmarks/figure_5.py

`learnt` is how much more a model makes of the runners that the rule favours than of those that it holds
back, in log odds beyond the market. The simulator plants 2.
"""

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.simulation import simulate
from gayau.model import catalogue, metrics
from gayau.model.walk import build_inputs
from gayau.papers.ga_yau.split import paper_split


def rule(history: History) -> np.ndarray:
    """Return 1, -1 or 0 for each starter, as the rule favours it, holds it back or does not apply."""
    now = history.starters.assign(grade=history.races["race_class"].to_numpy()[history.fields.race])
    now["grade"] = now["grade"].str.extract(r"(\d)", expand=False).astype(float)
    now["lead"] = now["lengths_behind"].where(now["position"] > 1).groupby(now["race"]).transform("min")
    last = now.groupby("horse_id")[["position", "grade", "lead", "carried_weight"]].shift()
    after_loss = np.where((last["position"] <= 6) == (now["grade"] == last["grade"]), 1, -1)
    after_win = np.where(last["lead"] >= 1, 1, -1) * (now["grade"] < last["grade"])
    lighter = last["position"].notna() & (now["carried_weight"] < last["carried_weight"])
    return np.where(last["position"] == 1, after_win, after_loss) * lighter.to_numpy()


def measure(races: int, models: tuple[str, ...]) -> pd.DataFrame:
    """Train on the earlier races, calibrate on the first half of the others, and score the second half."""
    history = History.of(simulate(races, edge=0, figure_5=True))
    board, split = history.board("final"), paper_split(history, 0)
    earlier, test = np.array_split(split.held_out, 2)
    rows, fields = history.fields.rows(test), history.fields.select(test)
    favoured, market = rule(history)[rows], board.market[rows]
    won = history.starters["position"].to_numpy()[rows] == 1
    measured = {}
    for name in models:
        model = catalogue.recipe(name)
        inputs = build_inputs(model, history, board)
        checkpoint = model.fit(inputs.take(split.train), seed=0)
        dev, blind = inputs.take(earlier), inputs.take(test).without_outcomes()
        calibration = model.calibrate(model.scores(checkpoint, dev), dev)
        probability = calibration(model.scores(checkpoint, blind), blind)["probability"]
        gain = metrics.Mean.of(
            metrics.log_loss(fields, market, won) - metrics.log_loss(fields, probability, won)
        )
        # Holding the market's view fixed, so that a model's ignoring the odds cannot pass for the rule.
        terms = np.column_stack([favoured / 2, np.log(market), np.ones(len(rows))])
        learnt = np.linalg.lstsq(terms, np.log(probability))[0][0]
        measured[name] = {"learnt": learnt, "gain": gain.value, "error": gain.error}
    return pd.DataFrame(measured).T


if __name__ == "__main__":
    print(measure(8000, ("dh-v1", "logit", "dh-v2")).round(3))
