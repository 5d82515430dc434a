"""Short names that change with whatever they are made from."""

import hashlib

import numpy as np


def digest(*parts: np.ndarray | bytes | str) -> str:
    """32 hexadecimal digits of SHA-256."""
    whole = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            # NaN has many bit patterns.
            part = np.where(np.isnan(part), np.nan, part) if part.dtype.kind == "f" else part
            whole.update(np.ascontiguousarray(part).view(np.uint8).data)
        else:
            whole.update(part.encode() if isinstance(part, str) else part)
    return whole.hexdigest()[:32]
