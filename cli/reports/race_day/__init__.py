"""The reports of race day: the advice, the recordings and the journal."""
