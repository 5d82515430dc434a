"""The figures that Ga Yau published, and tests of its claims against the measured ones."""

from collections import Counter

import numpy as np

from gayau.model.metrics import Mean
from gayau.papers.results import Claim, judge

MODELS = (
    UNIFORM := "Uniform",
    PUBLIC := "Public odds",
    ONE_HOT := "DH_v1 one-hot",
    SOFT := "DH_v1 .5 .25 .25",
    LARGER := "DH_v1 larger",
    SINGLE := "Single horse",
    LOGIT := "Logit",
    DH_V2 := "DH_v2",
    ODDS_FREE := "DH_v2 no odds",
)
DH_V1 = (ONE_HOT, SOFT, LARGER)
LARGER_LAYERS = (240, 240, 240)

PUBLISHED = {
    "dev": {ONE_HOT: (0.136, 0.352), SOFT: (0.149, 0.370), PUBLIC: (0.074, 0.328), UNIFORM: (0.085, 0.255)},
    "test": {ONE_HOT: (0.111, 0.359), SOFT: (0.144, 0.386), PUBLIC: (0.101, 0.340), UNIFORM: (0.084, 0.251)},
}
"""Accuracy and top-3, from the paper's Figure 2."""
AGREEMENT = 0.067
"""The fraction of races in which the paper's DH_v1 picked the favourite."""

MEASURES = ("accuracy", "top3", "log_loss")
Scores = dict[str, np.ndarray]
"""One model's value of each measure, as `[seeds, races]`."""

_NEGLIGIBLE = 0.01
"""The equivalence margin for accuracy, a judgement. No experiment can show that a gain is exactly zero."""


def over_seeds(values: np.ndarray) -> Mean:
    """Return the mean of `[seeds, races]`, with a standard error that allows for both sources of variance."""
    races = Mean.of(values.mean(0))
    seeds = Mean.of(values.mean(1)).error if len(values) > 1 else 0.0
    return Mean(races.value, float(np.hypot(races.error, seeds)))


def claims(scores: dict[str, Scores]) -> tuple[Claim, ...]:
    """Judge each claim on dev and test together, since nothing here is tuned on either."""

    def lead(first: str, second: str, measure: str = "accuracy") -> Mean:
        return over_seeds(scores[first][measure] - scores[second][measure])

    def evidence(first: str, second: str) -> str:
        ours, theirs = (scores[name]["accuracy"].mean() for name in (first, second))
        return (
            f"Accuracy {ours:.1%} against {theirs:.1%}: {_points(lead(first, second))}; "
            f"top-3 {_points(lead(first, second, 'top3'))}."
        )

    def beats(statement: str, first: str, second: str) -> Claim:
        return Claim(statement, judge(lead(first, second)), evidence(first, second))

    return (
        beats("DH_v1 beats a random pick", SOFT, UNIFORM),
        beats("DH_v1 beats the public's odds", SOFT, PUBLIC),
        beats("Soft labels raise accuracy", SOFT, ONE_HOT),
        Claim(
            "A larger network adds less than a point",
            judge(lead(SOFT, LARGER), -_NEGLIGIBLE),
            evidence(LARGER, SOFT),
        ),
        beats("The whole field beats one horse at a time", SOFT, SINGLE),
        beats("An end-to-end model can do better", DH_V2, SOFT),
    )


def verdict(scores: dict[str, Scores], judged: tuple[Claim, ...]) -> str:
    counts = Counter(claim.verdict for claim in judged)
    public, soft, end_to_end = (scores[name] for name in (PUBLIC, SOFT, DH_V2))
    return (
        f"Of {len(judged)} claims: {counts['holds']} upheld, {counts['fails']} refuted, "
        f"{counts['unproven']} unproven. The public picks {public['accuracy'].mean():.1%} winners "
        f"(the paper says {PUBLISHED['test'][PUBLIC][0]:.1%}), DH_v1 {soft['accuracy'].mean():.1%} "
        f"and DH_v2 {end_to_end['accuracy'].mean():.1%}."
    )


def _points(difference: Mean) -> str:
    low, high = difference.interval
    return f"{100 * difference.value:+.1f} points ({100 * low:+.1f} to {100 * high:+.1f})"
