"""Simulating finishing orders, margins and times. Arrays are indexed by race and runner."""

import numpy as np

from gayau.data.tables import SECTIONS

DISCOUNTS = (1.0, 0.87, 0.75, 0.65)
"""The weight of strength in deciding each of the first four places. As in real races, it falls for lower
places (the discounted Harville model)."""

_DEAD_HEAT_RATE = 0.01
_SECONDS_A_LENGTH = 0.16
_SECTION_METRES = 400
_SHORT_MARGINS = np.array([0.05, 0.1, 0.2, 0.3])


def ranks(values: np.ndarray) -> np.ndarray:
    """Return 0 for each race's smallest value, 1 for the next, and so on."""
    return values.argsort(axis=1, kind="stable").argsort(axis=1)


def finish(strength: np.ndarray, finished: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Draw each runner's position and lengths behind the winner, which are NaN unless it finished."""
    races, width = strength.shape
    score = np.where(finished, DISCOUNTS[-1] * strength + rng.normal(0, 1, strength.shape), -np.inf)
    unplaced = finished.copy()
    for place, discount in enumerate(DISCOUNTS):
        winner = np.where(unplaced, discount * strength + rng.gumbel(size=strength.shape), -np.inf).argmax(1)
        score[np.arange(races), winner] = 1e6 - place
        unplaced[np.arange(races), winner] = False
    rank = ranks(-score)

    tail = np.arange(width) / finished.sum(axis=1, keepdims=True)
    gaps = rng.exponential(0.65 + 2.5 * tail**6)
    gaps[:, 1] *= 1.8
    gaps = np.where(gaps < 0.4, _SHORT_MARGINS[(gaps * 10).astype(int) % 4], np.round(gaps * 4) / 4)
    tied = np.arange(width) == rng.integers(1, 5, (races, 1))
    tied &= rng.random((races, 1)) < _DEAD_HEAT_RATE
    gaps[tied] = gaps[:, 0] = 0
    position, behind = np.arange(1, width + 1) - tied, gaps.cumsum(axis=1).round(2)
    return tuple(np.where(finished, np.take_along_axis(by, rank, 1), np.nan) for by in (position, behind))


def section_times(
    distance: np.ndarray, slowness: np.ndarray, behind: np.ndarray, early: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each runner's time at the end of each section, and which sections each race has.

    `slowness` is how much slower than par each race is, as a fraction. `early` is the lengths that each
    runner is behind after the first section, which takes up any odd distance.
    """
    sections = np.ceil((distance - 50) / _SECTION_METRES)[:, None]
    to_go = sections - 1 - np.arange(len(SECTIONS))
    metres = distance[:, None] - _SECTION_METRES * to_go
    seconds_a_metre = (0.0515 + distance * 4.2e-6) * (1 + slowness)
    par = 1.2 + metres * seconds_a_metre[:, None]
    settled = ((1 - to_go / (sections - 1)) ** 3)[:, None, :]
    lengths = early[..., None] * (1 - settled) + behind[..., None] * settled
    return (par[:, None, :] + _SECONDS_A_LENGTH * lengths).round(2), to_go >= 0
