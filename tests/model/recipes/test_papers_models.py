from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks import figure_5
from gayau.data.history import History
from gayau.data.simulation import simulate
from gayau.data.tables import RACE_KEY, Tables
from gayau.model import metrics
from gayau.model.inputs import Inputs
from gayau.model.recipes.dh_v2 import DhV2
from gayau.model.recipes.tabular import DhV1, Logit, SingleHorse
from gayau.model.training.batches import Batches
from gayau.model.walk import build_inputs
from gayau.support.arguments import configure
from tests.errors import refused

QUICK = [DhV1(epochs=2), DhV2(epochs=1), Logit(), SingleHorse(epochs=1)]


def train(model, history, races=600):
    inputs = build_inputs(model, history, history.board("final"))
    earlier, later = np.split(np.flatnonzero(history.sound), [races])
    return model.fit(inputs.take(earlier), seed=0), inputs.take(later)


def forecast(model, checkpoint, inputs):
    scores = model.scores(checkpoint, inputs.without_outcomes())
    return model.calibrate(scores[:0], inputs.take(np.arange(0)))(scores, inputs.without_outcomes())[
        "probability"
    ]


def log_loss(inputs, probability):
    return metrics.log_loss(inputs.fields, probability, inputs.outcome["position"] == 1).mean()


@pytest.fixture(scope="module")
def dh_v2(simulated):
    return train(DhV2(), simulated)


def test_dh_v1_has_the_papers_33_features_and_32534_parameters(simulated):
    network = DhV1().network(build_inputs(DhV1(), simulated, simulated.board()))
    assert network.table.columns == 33
    assert sum(parameter.numel() for parameter in network.parameters()) == 32_534


def test_dh_v1_shares_the_labels_of_dead_heaters():
    scores = torch.zeros(1, 4, requires_grad=True)
    batch = {"position": torch.tensor([[1, 3, 1, np.nan]]), "mask": torch.ones(1, 4, dtype=torch.bool)}
    configure(DhV1(), {"labels": ".6,.3,.1"}).loss(scores, batch).backward()
    assert (0.25 - scores.grad[0]).tolist() == pytest.approx([0.45, 0.1, 0.45, 0], abs=1e-6)


def test_dh_v1_refuses_a_field_above_14_until_it_is_widened():
    history = History.of(simulate(80, field_size=18))
    with refused("invalid_argument", "--set slots=18"):
        train(DhV1(), history, 60)
    model = DhV1(slots=18, epochs=1)
    checkpoint, later = train(model, history, 60)
    assert later.fields.sizes.max() > 14
    assert (forecast(model, checkpoint, later) > 0).all()


def test_dh_v1_scores_a_small_field_alike_whatever_is_beside_it(simulated):
    model = DhV1(epochs=1)
    checkpoint, later = train(model, simulated)
    smallest = later.fields.sizes.argmin(keepdims=True)
    together = model.scores(checkpoint, later)[later.fields.rows(smallest)]
    assert model.scores(checkpoint, later.take(smallest)) == pytest.approx(together, abs=1e-5)


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (DhV1(), {"labels": "1,1,1"}),
        (DhV1(), {"labels": "1.5,-.5,0"}),
        (DhV1(), {"labels": "1,0"}),
        (DhV1(), {"hidden": ""}),
        (DhV2(), {"runs": "0"}),
        (Logit(), {"depth": "0"}),
        (SingleHorse(), {"dropout": "1"}),
    ],
)
def test_an_invalid_setting_is_refused_by_name(model, settings):
    with refused("invalid_argument", *settings):
        configure(model, settings)


@pytest.mark.parametrize("model", QUICK, ids=lambda model: type(model).__name__)
def test_date_race_horse_odds_and_placing_are_enough(simulated, model):
    tables = simulated.tables()
    runners = tables.runners[[*RACE_KEY, "number", "horse_id", "win_odds", "status", "position"]]
    checkpoint, later = train(
        model, History.of(Tables.of(races=tables.races[RACE_KEY], runners=runners)), 200
    )
    assert later.fields.sum(forecast(model, checkpoint, later)) == pytest.approx(1)


def test_logit_counts_a_race_again_without_its_winner():
    batch = {"position": torch.tensor([[2.0, 1, 3]]), "mask": torch.ones(1, 3, dtype=torch.bool)}
    loss = Logit(depth=2).loss(torch.tensor([[3.0, 6, 1]]).log(), batch)
    assert loss.item() == pytest.approx(-np.log(6 / 10 * 3 / 4) / 2)


@pytest.mark.slow
def test_logit_puts_most_weight_on_short_odds(simulated):
    checkpoint, later = train(Logit(), simulated)
    coefficients = Logit().coefficients(checkpoint, later)
    assert len(coefficients) == 33
    assert coefficients.idxmin() == coefficients.abs().idxmax() == "log win_odds"


def test_single_horse_scores_a_runner_without_regard_to_its_rivals(simulated):
    model = SingleHorse()
    checkpoint, later = train(model, simulated)
    odds = later.runner["odds"].copy()
    odds[1:] *= 3
    before, after = (
        model.scores(checkpoint, inputs) for inputs in (later, later.with_arrays({"odds": odds}))
    )
    assert after[0] == before[0]
    assert after[1:].mean() < before[1:].mean()


@pytest.mark.slow
def test_reordering_the_runners_only_reorders_dh_v2s_output(dh_v2):
    checkpoint, later = dh_v2
    order = np.lexsort((np.random.default_rng(0).random(len(later.fields.race)), later.fields.race))
    shuffled = Inputs(later.fields, {key: values[order] for key, values in later.runner.items()})
    assert DhV2().scores(checkpoint, shuffled) == pytest.approx(
        DhV2().scores(checkpoint, later)[order], abs=1e-4
    )


def test_dh_v2_attends_to_a_runners_rivals_but_not_the_padding(dh_v2):
    checkpoint, later = dh_v2
    network = DhV2().restore(checkpoint, later)
    [batch] = Batches(later.take(np.array([later.fields.sizes.argmin(), later.fields.sizes.argmax()])), 2)
    size = later.fields.sizes.min()

    def first_runner(slots):
        with torch.inference_mode():
            return network({key: values[:1, :slots] for key, values in batch.items() if values.ndim > 1})[
                0, 0
            ]

    assert torch.allclose(first_runner(size), first_runner(14), atol=1e-5)
    assert not torch.allclose(first_runner(size), first_runner(2), atol=1e-5)


@pytest.mark.parametrize("who", ["horse", "jockey", "trainer"])
def test_dh_v2_knows_identities_and_treats_unseen_ones_as_unknown(dh_v2, who):
    checkpoint, later = dh_v2
    codes = later.runner[who]
    known, unseen, unknown = (
        DhV2().scores(checkpoint, later.with_arrays({who: given}))
        for given in (codes, codes + 2**20, codes * 0 - 1)
    )
    np.testing.assert_array_equal(unseen, unknown)
    assert not np.array_equal(known, unknown)


def test_dh_v2_without_the_board_ignores_it_and_still_beats_a_random_pick(dh_v2):
    checkpoint, later = dh_v2
    model = DhV2(board=False)
    probability = forecast(model, checkpoint, later)
    boardless = {key: values for key, values in later.runner.items() if key not in ("odds", "market")}
    np.testing.assert_array_equal(forecast(model, checkpoint, replace(later, runner=boardless)), probability)
    assert log_loss(later, probability) < np.log(later.fields.sizes).mean() - 0.05


@pytest.mark.slow
def test_dh_v2_learns_figure_5s_rule_and_dh_v1_cannot():
    measured = figure_5.measure(4800, ("dh-v1", "dh-v2"))
    assert abs(measured.loc["dh-v1", "learnt"]) < 0.2
    assert measured.loc["dh-v2", "learnt"] > 0.4
    assert measured.loc["dh-v2", "gain"] > 2 * measured.loc["dh-v2", "error"]
