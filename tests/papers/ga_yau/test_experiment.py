import json
from dataclasses import replace

import numpy as np
import pytest

from gayau import api
from gayau.cli import reports
from gayau.data.history import History
from gayau.data.simulation import simulate
from gayau.model import metrics
from gayau.papers.ga_yau import claims as paper
from gayau.papers.ga_yau.split import paper_split
from tests.errors import refused


@pytest.mark.slow
def test_on_a_simulation_it_runs_and_says_that_it_is_no_reproduction(keep, capsys):
    history = keep(History.of(simulate(480)))
    result = api.reproduce_ga_yau(seeds=2, jobs=1)
    table = result.table.set_index(["part", "model"])
    split = paper_split(history, 0)
    public = metrics.score(history, history.board("final").market, split.held_out[~split.in_dev]).mean()
    assert table.loc[("test", paper.PUBLIC), public.index].tolist() == pytest.approx(public.tolist())
    assert table.loc[("test", paper.PUBLIC), "published_accuracy"] == 0.101
    assert table.loc[("test", paper.DH_V2), "log_loss"] < table.loc[("test", paper.SOFT), "log_loss"]
    assert (table["top3_low"] < table["top3"]).all()
    curve = result.curves.loc[result.curves["model"] == paper.ONE_HOT, "train"]
    assert len(curve) == 30
    assert curve.iloc[-1] < curve.iloc[0]

    reports.show(reports.reproduce.ga_yau_report(result))
    shown = capsys.readouterr().out
    assert "SIMULATED" in shown.splitlines()[0]
    assert "no reproduction" in " ".join(shown.split())
    reports.show(vars(result))
    assert json.loads(capsys.readouterr().out)["claims"][1]["verdict"] == "fails"


def verdicts(**accuracies):
    random = np.random.default_rng(0)
    rates = dict.fromkeys(paper.MODELS, 0.2) | {
        getattr(paper, name): rate for name, rate in accuracies.items()
    }
    hits = {name: 1.0 * (random.random((5, 20_000)) < rate) for name, rate in rates.items()}
    judged = paper.claims({name: {"accuracy": hit, "top3": hit} for name, hit in hits.items()})
    return [claim.verdict for claim in judged]


def test_the_claims_follow_the_figures_either_way():
    assert verdicts(UNIFORM=0.1, PUBLIC=0.1, ONE_HOT=0.1, SINGLE=0.1, DH_V2=0.3) == ["holds"] * 6
    assert verdicts(UNIFORM=0.3, PUBLIC=0.3, ONE_HOT=0.3, LARGER=0.3, SINGLE=0.3, DH_V2=0.1) == ["fails"] * 6
    assert verdicts(LARGER=0.21) == ["unproven"] * 6


def test_seeds_that_disagree_widen_the_interval():
    assert paper.over_seeds(np.repeat([[0.0], [1.0]], 1000, axis=1)).error == pytest.approx(0.5)


def test_other_seasons_are_split_by_day_and_flagged(simulated):
    real = replace(
        simulated, starters=simulated.starters.assign(horse_id="HK" + simulated.starters["horse_id"])
    )
    split = paper_split(real, 0)
    assert real.days[split.train].max() < real.days[split.held_out].min()
    assert "other races" in split.caveat
    assert not np.array_equal(split.in_dev, paper_split(real, 1).in_dev)


def test_too_few_races_or_seeds_are_refused(keep):
    keep(History.of(simulate(200)))
    with refused("no_data", "300"):
        api.reproduce_ga_yau()
    with refused("invalid_argument", "--seeds"):
        api.reproduce_ga_yau(seeds=1)


def test_the_papers_split_of_the_real_races(hong_kong):
    split = paper_split(hong_kong, 0)
    favourite = metrics.score(hong_kong, hong_kong.board("final").market, split.held_out)
    assert (len(split.held_out), split.in_dev.sum(), split.caveat) == (1640, 820, "")
    assert favourite[["accuracy", "top3"]].sum().tolist() == [515, 1046]
