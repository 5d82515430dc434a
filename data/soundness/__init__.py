"""Validating races and boards. Only a sound race is trained on, scored and bet on."""

SOUND = "sound"
UNRUN = "unrun"
"""No result: not yet run, abandoned or void."""
UNPRICED = "unpriced"
"""A starter has no final odds."""
INCOMPLETE = "incomplete"
"""The race lacks a starter, so every runner left in it looks like a bargain."""
MISPRICED = "mispriced"
"""Its odds are too short for one race, or its dividends do not go with them."""
OVERROUND = "overround"
"""The rules have a lay pool, but its odds hold a tote's or a bookmaker's margin, which a layer would win."""
COUPLED = "coupled"
"""Two of its starters are one bet, as 1 and 1A are."""
MISPLACED = "misplaced"
"""Its placings are no order of finish, or its field is too large."""
REPEATED = "repeated"
"""It copies an earlier race, or one of its horses has already run that day."""

WHY = {
    INCOMPLETE: "lacking a starter",
    MISPRICED: "with odds or dividends that cannot be right",
    OVERROUND: "with odds too short for an exchange",
    COUPLED: "with coupled entries",
    MISPLACED: "with placings or a field that cannot be right",
    REPEATED: "repeating a race or a horse of that day",
    UNPRICED: "without final odds",
    UNRUN: "without a result",
}
"""Each state but `SOUND`, in words that complete '3 races ...'."""
