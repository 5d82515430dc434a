"""What became of a bet. Settlement states it, and nothing may infer it from the money.

won: it was paid a dividend, even one that returns less than its stake. So a dead-heater has won, and so has
    an each-way bet whose runner was only placed, a lay whose runner was beaten or only dead-heated, and a bet
    that got only a consolation.
lost: its pool paid other combinations.
refunded: it names a withdrawn runner, or its pool was refunded.
open: it was really placed, and the store does not yet say how it ended.
"""

OUTCOMES = LOST, WON, REFUNDED, OPEN = "lost", "won", "refunded", "open"
