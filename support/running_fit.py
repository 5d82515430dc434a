"""Coefficients that are refitted as races go by, so that each race sees only those of earlier days."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

_RACES_A_STEP = 200
_HALF_LIFE = 3000
"""In races. Takes change, and crowds learn."""

Evidence = Callable[[slice, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""The slope of some observations' log likelihood at given coefficients, and their Fisher information."""


def steps(days: np.ndarray) -> np.ndarray:
    """Each race's step. A step holds whole days, and no later race moves its bounds."""
    return np.searchsorted(days, days) // _RACES_A_STEP


def running_fit(
    step: np.ndarray,
    observed: np.ndarray,
    evidence: Evidence,
    prior: np.ndarray,
    prior_sd: np.ndarray,
    caution: float = 0,
) -> np.ndarray:
    """Each step's coefficients, from the observations before it: an extended Kalman filter.

    `observed` is each observation's race, in order. `prior_sd` is the prior's standard deviation. Once
    there are observations, `caution` takes so many standard errors off each coefficient.
    """
    bounds = np.searchsorted(step[observed], np.arange(step[-1] + 1)).tolist()
    fitted = np.tile(prior, (len(bounds), 1))
    errors = np.zeros(fitted.shape)
    precision = np.diag(1 / prior_sd**2)
    learnt = np.zeros_like(precision)
    kept = 0.5 ** (_RACES_A_STEP / _HALF_LIFE)
    for at, (first, last) in enumerate(pairwise(bounds)):
        fitted[at + 1], errors[at + 1] = fitted[at], errors[at]
        if last > first:
            slope, information = evidence(slice(first, last), fitted[at])
            learnt = kept * learnt + information
            fitted[at + 1] += np.linalg.solve(precision + learnt, slope)
            if caution:
                errors[at + 1] = np.sqrt(np.linalg.inv(precision + learnt).diagonal())
    return fitted - caution * errors
