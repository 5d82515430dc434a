"""Invented names, one for each id."""

from collections.abc import Callable
from string import ascii_uppercase

import numpy as np
import pyarrow as pa

_FIRST = (
    "AMBER BRASS CEDAR COPPER CRIMSON DAWN DISTANT EAGER EMBER FABLED FROSTY GENTLE GRANITE HARBOUR HIDDEN "
    "INDIGO IVORY JADE LANTERN LUNAR MARBLE MISTY NIMBLE NORTHERN OPAL PAPER QUIET RAPID RUSTIC SAFFRON "
    "SCARLET SLATE TIDAL TIMBER UPLAND VELVET WILLOW"
)
_SECOND = (
    "ABACUS ANCHOR BALLAD BEACON CANYON CIPHER COMET COMPASS DRIFTER ECHO FALCON FERRY GAMBIT HERON ISLAND "
    "JUNIPER KESTREL KITE LEDGER MEADOW MONSOON NOMAD ORCHARD PARABLE PILGRIM QUILL RIDDLE SAMPAN SONNET "
    "SUMMIT TEMPO THISTLE UMBRA VOYAGE WHISPER YONDER ZENITH ZEPHYR ACORN BRAMBLE CASCADE"
)
_WORDS = _FIRST.split(), _SECOND.split()


def horse(number: int) -> str:
    # The two lists' lengths share no factor, so every pair comes up before one is repeated.
    first, second = _WORDS
    turn = number // (len(first) * len(second))
    return f"{first[number % len(first)]} {second[number % len(second)]}" + (f" {turn + 1}" if turn else "")


def jockey(number: int) -> str:
    return f"Jockey {_letters(number)}"


def trainer(number: int) -> str:
    return f"Trainer {_letters(number)}"


def spelt(ids: np.ndarray, name: Callable[[int], str]) -> pa.Array:
    """The name of each id, working out each distinct one once."""
    distinct, which = np.unique(ids, return_inverse=True)
    return pa.array(map(name, distinct.tolist()), pa.string()).take(which)


def _letters(number: int) -> str:
    """A to Z, then AA, AB and so on."""
    rest, last = divmod(number, len(ascii_uppercase))
    return (_letters(rest - 1) if rest else "") + ascii_uppercase[last]
