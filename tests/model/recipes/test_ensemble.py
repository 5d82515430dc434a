from dataclasses import replace

import numpy as np
import pytest

from gayau.model.folds import folds
from gayau.model.inputs import probability_on
from gayau.model.metrics import log_loss
from gayau.model.recipes.ensemble import Ensemble
from gayau.model.recipes.form import Form
from gayau.model.walk import FoldTrainer, assemble, unpack, walk


@pytest.fixture(scope="module")
def trained(simulated):
    trainer, due = (
        FoldTrainer(Ensemble(), assemble(Ensemble(), simulated, None), 0),
        folds(simulated, simulated.sound),
    )
    return trainer, due, [unpack(trainer.train(fold.train)) for fold in due]


def later(trained, values):
    trainer, due, _ = trained
    races = np.concatenate([fold.races for fold in due])
    return trainer.inputs.take(races), {
        name: each[trainer.inputs.fields.rows(races)] for name, each in values.items()
    }


def test_the_morning_line_is_nearer_the_closing_market_than_equal_shares_are(trained):
    inputs, columns = later(trained, walk(*trained).forecast)
    fields, closing = inputs.fields, inputs.outcome["closing"]
    assert fields.sum(columns["morning"]) == pytest.approx(1)
    assert fields.sum(columns["edge"]) == pytest.approx(0, abs=1e-9)
    missed, unaided = (
        closing @ np.log(closing / line) for line in (columns["morning"], 1 / fields.sizes[fields.race])
    )
    assert missed < 0.7 * unaided


def test_form_is_the_edge_on_the_morning_line_whatever_the_odds(trained):
    trainer, due, checkpoints = trained
    _, free = later(trained, walk(*trained).forecast)
    inputs, fixed = later(trained, walk(replace(trainer, model=Form()), due, checkpoints).forecast)
    fields, won = inputs.fields, inputs.outcome["position"] == 1
    probability = probability_on(fields, fixed, inputs.outcome["closing"])
    np.testing.assert_array_equal(probability, probability_on(fields, free, free["morning"]))
    assert log_loss(fields, probability, won).mean() < np.log(fields.sizes).mean() - 0.1


def test_rearranging_a_races_final_odds_moves_none_of_its_columns(simulated, trained):
    trainer, due, checkpoints = trained
    starters, rows = simulated.starters.copy(), simulated.fields.rows(due[-1].races[-1:])
    starters.loc[rows, "win_odds"] = starters["win_odds"].to_numpy()[rows[::-1]]
    other = replace(trainer, inputs=assemble(Ensemble(), replace(simulated, starters=starters), None))
    assert other.digests(due, revision=1) == trainer.digests(due, revision=1)
    np.testing.assert_equal(walk(other, due, checkpoints).forecast, walk(*trained).forecast)
