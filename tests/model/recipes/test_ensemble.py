from dataclasses import replace

import numpy as np
import pytest

from gayau.data.tables import AFTER_THE_OFF
from gayau.model.folds import folds
from gayau.model.inputs import probability_on
from gayau.model.metrics import log_loss
from gayau.model.recipes.ensemble import PAST_RUNS, Ensemble, Form
from gayau.model.walk import FoldTrainer, build_inputs, load_checkpoint, walk


@pytest.fixture(scope="module")
def trained(simulated):
    trainer, fold_list = (
        FoldTrainer(Ensemble(), build_inputs(Ensemble(), simulated, None), 0),
        folds(simulated, simulated.sound),
    )
    return trainer, fold_list, [load_checkpoint(trainer.train(fold.train)) for fold in fold_list]


def later(trained, values):
    trainer, fold_list, _ = trained
    races = np.concatenate([fold.races for fold in fold_list])
    return trainer.inputs.take(races), {
        name: each[trainer.inputs.fields.rows(races)] for name, each in values.items()
    }


@pytest.mark.slow
def test_the_morning_line_is_nearer_the_closing_market_than_equal_shares_are(trained):
    inputs, columns = later(trained, walk(*trained).forecast)
    fields, closing = inputs.fields, inputs.outcome["closing"]
    assert fields.sum(columns["morning"]) == pytest.approx(1)
    assert fields.sum(columns["edge"]) == pytest.approx(0, abs=1e-9)
    missed, unaided = (
        closing @ np.log(closing / line) for line in (columns["morning"], 1 / fields.sizes[fields.race])
    )
    assert missed < 0.7 * unaided


@pytest.mark.slow
def test_form_is_the_edge_on_the_morning_line_whatever_the_odds(trained):
    trainer, fold_list, checkpoints = trained
    _, free = later(trained, walk(*trained).forecast)
    inputs, fixed = later(trained, walk(replace(trainer, model=Form()), fold_list, checkpoints).forecast)
    fields, won = inputs.fields, inputs.outcome["position"] == 1
    probability = probability_on(fields, fixed, inputs.outcome["closing"])
    np.testing.assert_array_equal(probability, probability_on(fields, free, free["morning"]))
    assert log_loss(fields, probability, won).mean() < np.log(fields.sizes).mean() - 0.1


@pytest.mark.slow
def test_rearranging_a_races_final_odds_moves_none_of_its_columns(simulated, trained):
    trainer, fold_list, checkpoints = trained
    starters, rows = simulated.starters.copy(), simulated.fields.rows(fold_list[-1].races[-1:])
    starters.loc[rows, "win_odds"] = starters["win_odds"].to_numpy()[rows[::-1]]
    other = replace(trainer, inputs=build_inputs(Ensemble(), replace(simulated, starters=starters), None))
    assert other.digests(fold_list, revision=1) == trainer.digests(fold_list, revision=1)
    np.testing.assert_equal(walk(other, fold_list, checkpoints).forecast, walk(*trained).forecast)


class LongHistory(Ensemble):
    """The size for a long history, whatever its length."""

    def size(self, races):
        return super().size(10**6)


@pytest.fixture(scope="module")
def long_history(simulated):
    model = LongHistory(epochs=2)
    inputs = build_inputs(model, simulated, None)
    return model, model.fit(inputs.take(np.flatnonzero(simulated.sound)[:400]), seed=0), inputs


def test_a_short_history_trains_one_network_that_reads_no_past_runs():
    short, long = Ensemble().size(3_000), Ensemble().size(30_000)
    assert (short.networks, short.runs, long.networks, long.runs) == (1, 0, 2, 10)


@pytest.mark.slow
def test_a_race_scores_the_same_alone_as_among_others(long_history):
    model, checkpoint, inputs = long_history
    among = inputs.take(np.arange(700, 760)).without_outcomes()
    alone = model.scores(checkpoint, among.take(np.array([30])))
    assert alone == pytest.approx(model.scores(checkpoint, among)[among.fields.race == 30], abs=1e-4)


def test_past_runs_move_the_scores_of_a_network_that_reads_them(long_history):
    model, checkpoint, inputs = long_history
    card = inputs.take(np.arange(700, 710)).without_outcomes()
    whole, without = model.scores(checkpoint, card), dict(model.scores_without(checkpoint, card))
    assert np.abs(without[PAST_RUNS] - whole).max() > 0.01
    np.testing.assert_array_equal(without["age and sex"], whole)


def test_a_card_carries_the_same_past_runs_as_in_hindsight(simulated, long_history):
    model, _, inputs = long_history
    starters, race = simulated.starters.copy(), np.array([700])
    starters.loc[starters["race"] >= 700, [*AFTER_THE_OFF, "win_odds"]] = np.nan
    card = build_inputs(model, replace(simulated, starters=starters), None).take(race).without_outcomes()
    assert len(card.tables["runs"]) == (card.runner["runs"] >= 0).sum() > 0
    np.testing.assert_equal(card.arrays(), inputs.take(race).without_outcomes().arrays())


def test_a_blank_column_takes_no_room_in_the_network(long_history):
    model, checkpoint, inputs = long_history
    used = np.array(inputs.names["groups"])[model.restore(checkpoint, inputs).scaler.used]
    assert "age and sex" not in used
    assert checkpoint["weights"]["linear"].shape[1] == len(used)
