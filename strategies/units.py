"""Rounding a race's stakes to the tote's unit."""

import numpy as np


def in_units(stakes: np.ndarray, most: float, unit: float) -> np.ndarray:
    """The nearest whole units that add up to no more than `most`, scaled down together if need be."""
    allowed = max(int(most / unit + 1e-9), 0)
    wanted = stakes / unit
    if (total := sum(wanted.tolist())) > allowed:
        wanted *= allowed / total
    units = np.floor(wanted + 0.5)
    if (excess := int(sum(units.tolist())) - allowed) > 0:
        # Those that were rounded up the most give way.
        units[np.argsort(wanted - units, kind="stable")[:excess]] -= 1
    return units * unit
